// The fields are mean + L u with L lower triangular and u standard normal, so the integrals nest: the
// student's fields outside, and inside the teacher's, over which only the powers of r are needed.
#include <algorithm>
#include <cmath>

#include "models/activations/normal_rule.hpp"
#include "models/online/theory/example_moments.hpp"
#include "models/online/theory/nested_average.hpp"

namespace etasweep::online {
namespace {

/// The trapezoid rule with the band sharpness · b has an error of about exp(−sharpness²/2) on a normal
/// density whose spectrum the integrand widens by the factor b.
struct Resolution {
  double sharpness;
  double max_band;
};

/// For three and four fields. Two get a NormalRule, which follows kinks and is as fine as it needs to be.
constexpr std::array<Resolution, 2> resolutions = {{{6.5, 8}, {5.5, 4}}};

class NestedExamples final : public ExampleRule {
 public:
  NestedExamples(const Setup& setup, StopToken stop) : setup_(setup), stop_(stop), count_(setup.K + setup.M) {
    for (unsigned p = 2; p <= 4; ++p) {
      for (const Monomial monomial : monomials(setup.K + 1, 2 * p)) {
        if (monomial.exponent(setup.K) > p) continue;
        Wanted& wanted = wanted_.emplace_back(Wanted{.half_degree = p, .rank = monomial.rank()});
        for (std::size_t i = 0; i <= setup.K; ++i) wanted.exponents[i] = monomial.exponent(i);
      }
    }
  }

  void integrate(const OrderParameters& state, ExampleMoments& moments) override {
    w_ = state.w;
    const Fields fields = joint_fields(setup_, state);
    L_ = triangular_root(fields.covariance);
    Means means{};
    std::ranges::copy(fields.mean, means.begin());
    double radius = infinity;
    if (count_ > 2) {
      const double growth =
          std::max(setup_.activation->function->growth, setup_.teacher_activation->function->growth);
      radius = resolutions.at(count_ - 3).sharpness + 1 + growth;
      for (std::size_t d = 0; d < count_; ++d) rules_[d].fit_evenly(band(fields, d), radius);
    }
    mass_ = 0;
    for (Wanted& wanted : wanted_) wanted.sum = 0;
    descend(0, means, {.weight = 1, .room = radius * radius, .residual = 0});
    for (const Wanted& wanted : wanted_) moments[wanted.half_degree][wanted.rank] = wanted.sum / mass_;
  }

 private:
  using Means = std::array<double, max_nested_fields>;

  struct Wanted {
    std::array<unsigned, max_nested_fields> exponents{};
    unsigned half_degree = 0;
    std::size_t rank = 0;
    double sum = 0;
  };

  /// What the outer dimensions have fixed.
  struct Path {
    double weight;
    double room;  ///< The grid is a ball: this is what is left of its squared radius.
    double residual;
  };

  /// It rises in steps, so that the grid seldom changes along a curve, and the equations of motion are smooth
  /// in between.
  double band(const Fields& fields, std::size_t d) const {
    double spread = 1;
    for (std::size_t a = d; a < count_; ++a) {
      const Activation& g = *setup_.form(a).function;
      const double gain = L_(a, d) * L_(a, d);
      spread = std::max(spread, 1 + (a < setup_.K ? 5 : 3) * std::pow(g.bandwidth / 11, 1.5) * gain);
      if (g.jumps(2)) spread = std::max(spread, 1 + 8 * gain / (1e-300 + fields.covariance(a, a)));
      spread = std::max(spread, g.growth);
    }
    const auto [sharpness, max_band] = resolutions[count_ - 3];
    return sharpness *
           std::fmin(max_band, std::pow(1.2, std::ceil(std::log(spread) / (2 * std::log(1.2)) + 0.5)));
  }

  void follow_kinks(std::size_t d, const Means& means) {
    const std::array<Dependence, 2> factors = {
        {{setup_.activation->function, means[0], L_(0, 0)},
         {setup_.teacher_activation->function, means[1], L_(1, d), d == 0 ? L_(1, 1) : 0}}};
    rules_[d].fit(std::span(factors).subspan(d), d == 0 ? 1.5 : 1.1);
  }

  void descend(std::size_t d, const Means& means, const Path& path) {
    if (count_ == 2 && (d == 0 || mass_ == 0 || !rules_[d].is_even)) follow_kinks(d, means);
    const NormalRule& rule = rules_[d];
    std::size_t first = 0;
    while (first < rule.size() && rule.nodes[first] * rule.nodes[first] > path.room) ++first;
    if (2 * first >= rule.size()) return;
    const std::span<const double> nodes = std::span(rule.nodes).subspan(first, rule.size() - 2 * first);
    std::vector<double>& outputs = outputs_[d];
    outputs.resize(nodes.size());
    std::ranges::transform(nodes, outputs.begin(), [&](double u) { return means[d] + L_(d, d) * u; });
    setup_.form(d).function->apply(outputs, outputs.data());

    const double u_d = d < setup_.K ? -w_[d] : setup_.v[d - setup_.K];
    if (d + 1 == count_) return add_residuals(&rule.weights[first], u_d, path);
    for (std::size_t j = 0; j < nodes.size(); ++j) {
      Means moved = means;
      for (std::size_t a = d + 1; a < count_; ++a) moved[a] += L_(a, d) * nodes[j];
      for (std::size_t p = 0; d < setup_.K && p < powers_[d].size(); ++p)
        powers_[d][p] = p == 0 ? 1 : powers_[d][p - 1] * outputs[j];
      descend(d + 1, moved,
              {path.weight * rule.weights[first + j], path.room - nodes[j] * nodes[j],
               path.residual + u_d * outputs[j]});
      if (d + 1 == setup_.K) collect();
    }
  }

  void add_residuals(const double* weights, double v, const Path& path) {
    std::array<double, 5> sums = residual_powers_;
    for (const double output : outputs_[count_ - 1]) {
      const double residual = path.residual + v * output;
      const double weight = path.weight * *weights++;
      const double square = residual * residual;
      sums = {sums[0] + weight, sums[1] + weight * residual, sums[2] + weight * square,
              sums[3] + weight * residual * square, sums[4] + weight * square * square};
    }
    residual_powers_ = sums;
  }

  /// Adds the teacher's integral at one node of the student's fields, with the label noise.
  void collect() {
    stop_.poll();
    auto& r = residual_powers_;
    const double noise = setup_.noise * setup_.noise;
    r[4] += noise * (6 * r[2] + 3 * noise * r[0]);
    r[3] += 3 * noise * r[1];
    r[2] += noise * r[0];
    mass_ += r[0];
    for (Wanted& wanted : wanted_) {
      double term = r[wanted.exponents[setup_.K]];
      for (std::size_t i = 0; i < setup_.K; ++i) term *= powers_[i][wanted.exponents[i]];
      wanted.sum += term;
    }
    r.fill(0);
  }

  const Setup& setup_;
  StopToken stop_;
  std::size_t count_;
  std::vector<Wanted> wanted_;
  std::vector<double> w_;
  Matrix L_;
  std::array<NormalRule, max_nested_fields> rules_;
  std::array<std::vector<double>, max_nested_fields> outputs_;
  std::array<std::array<double, 9>, max_nested_fields> powers_{};
  std::array<double, 5> residual_powers_{};
  double mass_ = 0;
};

}  // namespace

std::unique_ptr<ExampleRule> nested_examples(const Setup& setup, StopToken stop) {
  return std::make_unique<NestedExamples>(setup, stop);
}

}  // namespace etasweep::online
