#include "models/sgd/theory/typical_growth.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/parameter.hpp"
#include "models/sgd/theory/root.hpp"
#include "numerics/quadrature.hpp"

namespace etasweep::sgd {
namespace {

// The integral of A^(kappa/2) over the two densities, which are not normalised. For x it takes Gauss panels
// in s = sqrt(x) - sqrt(B), where the density has about unit width whatever B is. For y it takes the
// trapezoid rule in ln y, outwards from the one peak of the integrand.
class TiltedAverage {
 public:
  TiltedAverage(const TypicalGrowth& law, double eta, double kappa)
      : law_(law), eta_(eta), kappa_(kappa), root_(std::sqrt(law.B)), degrees_(law.N - 1) {
    const std::vector<double> ends = breaks();
    std::vector<double> heights;
    heights.reserve(ends.size());
    for (std::size_t i = 0; i + 1 < ends.size(); ++i) {
      law.stop.poll();
      const Slice slice = slice_at((ends[i] + ends[i + 1]) / 2);
      heights.push_back(term(slice, slice.peak).log_weight);
    }
    top_ = std::ranges::max(heights);
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (heights[i] < top_ - 60) continue;
      for (const auto [s, weight] : gauss_panel(ends[i], ends[i + 1])) add_slice(slice_at(s), weight);
    }
  }

  double log_mass() const { return top_ + std::log(mass_); }
  template <class Function>
  double mean_of(Function of_log_A) const {
    double sum = 0;
    for (const auto [log_A, weight] : nodes_) sum += weight * of_log_A(log_A);
    return sum / mass_;
  }
  double mean_log() const { return mean_of(std::identity()); }

  double largest_log() const {
    return std::abs(
        std::ranges::max(nodes_, {}, [](const QuadratureNode& node) { return std::abs(node.x); }).x);
  }

 private:
  // At one x, where A = (1 - pull)^2 + spread y.
  struct Slice {
    double log_density;
    double pull;
    double spread;
    double peak;  // ln(y / degrees)
  };

  struct Term {
    double log_weight;
    double log_A;
  };

  // Let the pull be 1 at x1. ln A is nearly singular there if y has few degrees of freedom, and at x = 0 if
  // x1 is small.
  std::vector<double> breaks() const {
    const double last = 2 * std::sqrt(kappa_) + 12;
    const double first = kappa_ > 0 ? -root_ : std::max(-root_, -12.0);
    std::vector<double> ends;
    const auto panels = static_cast<int>((last - first) / 2) + 1;
    for (int i = 0; i <= panels; ++i) ends.push_back(first + (last - first) * i / panels);
    const double x1 = law_.B * (1 / eta_ - law_.decay) / law_.variance;
    const auto add = [&](double root_of_x) {
      if (root_of_x - root_ > first && root_of_x - root_ < last) ends.push_back(root_of_x - root_);
    };
    for (int i = 0; i <= 20; ++i) {
      const double distance = std::ldexp(1, -2 * i);
      if (4 * distance > std::abs(x1) / std::sqrt(degrees_ + 16)) add(distance);
      if (x1 <= 0 || degrees_ > 60 || (i - 1) * (degrees_ + 1) > 20) continue;
      add(std::sqrt(x1) - distance);
      add(std::sqrt(x1) + distance);
    }
    std::ranges::sort(ends);
    return ends;
  }

  Slice slice_at(double s) const {
    const double x = (root_ + s) * (root_ + s), unit = eta_ * law_.variance / law_.B;
    Slice slice{.log_density = (law_.B > 1 ? (law_.B - 1) * std::log1p(s / root_) : 0) - s * (root_ + s / 2),
                .pull = eta_ * law_.decay + unit * x,
                .spread = unit * unit * x};
    if (degrees_ == 0 || kappa_ == 0) return slice;
    // The peak solves q y^2 + b y - p degrees = 0.
    const double p = (1 - slice.pull) * (1 - slice.pull), q = slice.spread, b = p - q * (degrees_ + kappa_);
    const double root = std::sqrt(b * b + 4 * p * q * degrees_);
    slice.peak = std::log(b > 0 ? 2 * p / (b + root) : (root - b) / (2 * q * degrees_));
    return slice;
  }

  Term term(const Slice& slice, double v) const {
    const double more = std::expm1(v), across = slice.spread * degrees_ * (v < -1 ? std::exp(v) : 1 + more);
    const double change = slice.pull * (slice.pull - 2) + across;
    const double log_A =
        change > -0.5 ? std::log1p(change) : std::log((1 - slice.pull) * (1 - slice.pull) + across + 1e-300);
    return {slice.log_density + degrees_ / 2 * (v - more) + kappa_ / 2 * log_A, log_A};
  }

  // Returns whether the term still mattered.
  bool add(const Term& term, double weight) {
    const double share = weight * std::exp(term.log_weight - top_);
    mass_ += share;
    if (kappa_ == 0) nodes_.push_back({term.log_A, share});
    return term.log_weight > top_ - 40;
  }

  void add_slice(const Slice& slice, double weight) {
    if (degrees_ == 0) {
      add(term(slice, 0), weight);
      return;
    }
    const double step = std::min(0.2, 0.65 / std::sqrt(degrees_ * std::exp(slice.peak)));
    for (int i = 0; add(term(slice, slice.peak + i * step), weight * step);) ++i;
    for (int i = 1; add(term(slice, slice.peak - i * step), weight * step);) ++i;
  }

  const TypicalGrowth& law_;
  double eta_;
  double kappa_;
  double root_;
  double degrees_;
  double top_ = 0;
  double mass_ = 0;
  std::vector<QuadratureNode> nodes_;  // Of ln A, without a tilt.
};

}  // namespace

double TypicalGrowth::rate(double eta) const { return TiltedAverage(*this, eta, 0).mean_log(); }

double TypicalGrowth::edge(double eta_var) const {
  const auto f = [&](double eta) { return rate(eta); };
  Sample high{eta_var, f(eta_var)}, low = high;
  while (high.f < 0) {
    low = high;
    high = {1.25 * low.x, f(1.25 * low.x)};
  }
  return root_between(f, low, high);
}

double TypicalGrowth::tail_index(double eta) const {
  const TiltedAverage plain(*this, eta, 0);
  const double largest_log = plain.largest_log();
  const auto f = [&](double kappa) {
    // A slight tilt would be lost in the difference of two integrals.
    if (kappa * largest_log < 1)
      return std::log1p(plain.mean_of([&](double log_A) { return std::expm1(kappa / 2 * log_A); })) / kappa;
    return (TiltedAverage(*this, eta, kappa).log_mass() - plain.log_mass()) / kappa;
  };
  Sample low{0, plain.mean_log() / 2}, high{1, f(1)};
  while (high.f < 0) {
    if (high.x > 1e12) return infinity;
    low = high;
    high = {2 * low.x, f(2 * low.x)};
  }
  return root_between(f, low, high);
}

}  // namespace etasweep::sgd
