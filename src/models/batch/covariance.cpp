#include "models/batch/covariance.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "models/batch/shared.hpp"
#include "numerics/quadrature.hpp"

namespace etasweep::batch {
namespace {

template <class Function>
double average_with_pole(const Population& population, double w, Function function) {
  double sum = 0;
  for (const auto [c, weight] : population.rule({w})) sum += weight * function(c);
  return sum;
}

// The w between `inside` and `outside` at which `holds` turns false. Neither end is evaluated.
template <class Predicate>
double boundary_of(Predicate holds, double inside, double outside) {
  for (;;) {
    const double middle = (inside + outside) / 2;
    if (middle == inside || middle == outside) return outside;
    (holds(middle) ? inside : outside) = middle;
  }
}

// Whether <(c / (c - w))^power> > alpha, for a power of 1 or 2. Near alpha = 1 the roots go to w = 0, and
// subtracting 1 from both sides beforehand keeps their relative accuracy.
bool exceeds_load(const Population& population, double alpha, double w, int power) {
  const bool subtract = alpha > 0.5;
  const double mean = average_with_pole(population, w, [&](double c) {
    const double ratio = c / (c - w);
    if (subtract) return w / (c - w) * (power == 1 ? 1 : ratio + 1);
    return power == 1 ? ratio : ratio * ratio;
  });
  return mean > (subtract ? alpha - 1 : alpha);
}

// xi'(w) = 0 means <c^2 / (c - w)^2> = alpha, and then xi = w^2 <c / (c - w)^2>.
Edge edge_between(const Population& population, double alpha, double near, double far) {
  const double w = boundary_of([&](double at) { return exceeds_load(population, alpha, at, 2); }, near, far);
  return {w * w * average_with_pole(population, w, [&](double c) { return c / ((c - w) * (c - w)); }), w};
}

Support power_law_support(double alpha, const Covariance& covariance) {
  const Population population(covariance);
  const double top = population.largest();
  const double reach = 2 * top / std::sqrt(alpha);
  Support support;
  support.upper = edge_between(population, alpha, top, top + reach);
  if (alpha > 1) support.lower = edge_between(population, alpha, population.smallest(), 0);
  if (alpha < 1) {
    support.lower = edge_between(population, alpha, 0, -reach);
    // The C-weighted resolvent is alpha w / xi - 1. Its pole at xi = 0 has <c / (c - w)> = alpha.
    const auto exceeds = [&](double at) { return exceeds_load(population, alpha, at, 1); };
    support.unseen = -alpha * boundary_of(exceeds, 0, -2 / alpha);
  }
  support.width = support.upper.xi - support.lower.xi;
  // The density near the edge is sqrt(upper.xi - xi) / (pi fluctuation^(3/2)), and xi''(w) gives its factor.
  const double w = support.upper.w;
  const double curvature =
      average_with_pole(population, w, [&](double c) { return c * c / std::pow(w - c, 3); });
  support.fluctuation = w * std::cbrt(w * curvature);
  return support;
}

}  // namespace

std::vector<double> Covariance::eigenvalues(std::size_t N) const {
  const auto size = static_cast<double>(N);
  std::vector<double> values(N);
  for (std::size_t k = 0; k < N; ++k) {
    values[k] = std::pow((static_cast<double>(k) + 0.5) / size + offset, -exponent);
  }
  const double mean = std::accumulate(values.rbegin(), values.rend(), 0.0) / size;
  for (double& value : values) value /= mean;
  return values;
}

Population::Population(const Covariance& covariance)
    : exponent_(covariance.exponent),
      first_(std::log(covariance.offset)),
      last_(std::log1p(covariance.offset)) {
  double mean = 0;
  for (const auto [c, weight] : rule({})) mean += weight * c;
  scale_ = 1 / mean;
}

std::vector<Population::Sample> Population::rule(std::initializer_list<std::complex<double>> poles) const {
  std::vector<std::complex<double>> poles_in_s;
  for (const std::complex<double> pole : poles) {
    if (pole != 0.0) poles_in_s.push_back(-std::log(pole / scale_) / exponent_);
  }
  std::vector<Sample> samples;
  add_panels(first_, last_, poles_in_s, samples);
  return samples;
}

void Population::add_panels(double from, double to, std::span<const std::complex<double>> poles,
                            std::vector<Sample>& samples) const {
  const double length = to - from;
  const double middle = (from + to) / 2;
  const auto near = [&](std::complex<double> pole) { return std::norm(pole - middle) < length * length; };
  const bool too_long =
      length * std::max(1.0, exponent_) > 4 || std::any_of(poles.begin(), poles.end(), near);
  if (too_long && length > 1e-13) {
    add_panels(from, middle, poles, samples);
    add_panels(middle, to, poles, samples);
    return;
  }
  for (const auto [s, weight] : gauss_panel(from, to))
    samples.push_back({eigenvalue_at(s), weight * std::exp(s)});
}

Support support_of(double alpha, const Covariance& covariance) {
  if (!covariance.isotropic()) {
    thread_local Memo<std::pair<double, Covariance>, Support> known;
    return known.get({alpha, covariance}, [&] { return power_law_support(alpha, covariance); });
  }
  const double root = std::sqrt(alpha);
  const double below = (alpha - 1) / (root + 1);  // root - 1, without cancellation.
  return {.lower = {below * below, below / root},
          .upper = {(root + 1) * (root + 1), (root + 1) / root},
          .width = 4 * root,
          .fluctuation = (root + 1) * std::cbrt(1 + 1 / root),
          .unseen = std::max(0.0, 1 - alpha)};
}

}  // namespace etasweep::batch
