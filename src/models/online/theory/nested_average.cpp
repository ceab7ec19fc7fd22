#include "models/online/theory/nested_average.hpp"

#include <algorithm>
#include <cmath>

#include "models/activations/normal_rule.hpp"

namespace etasweep::online {
namespace {

/// The fields under an activation come first. Given those, the bare ones are still normal.
class NestedAverage {
 public:
  NestedAverage(const Fields& fields, const Activation& g, std::span<const Part> parts, StopToken stop)
      : g_(g), stop_(stop) {
    std::vector<std::size_t> order;
    for (const auto& [field, use] : parts) {
      if (use == Use::identity) continue;
      const auto level = static_cast<std::size_t>(std::ranges::find(order, field) - order.begin());
      if (level == order.size()) order.push_back(field);
      levels_.resize(order.size());
      levels_[level].uses.push_back(use);
    }
    for (const auto& [field, use] : parts) {
      if (use == Use::identity) order.push_back(field);
    }
    Matrix covariance(order.size(), order.size());
    for (std::size_t a = 0; a < order.size(); ++a) {
      centres_[a] = fields.mean[order[a]];
      for (std::size_t b = 0; b < order.size(); ++b) covariance(a, b) = fields.covariance(order[a], order[b]);
    }
    L_ = triangular_root(covariance);
  }

  double average() { return descend(0, centres_, 1); }

 private:
  using Means = std::array<double, 6>;

  struct Level {
    std::vector<Use> uses;
    NormalRule rule;
    std::vector<double> values, slopes;
  };

  double of_bare_fields(const Means& means) const {
    const std::size_t first = levels_.size();
    if (L_.rows() == first) return 1;
    if (L_.rows() == first + 1) return means[first];
    return means[first] * means[first + 1] + L_(first, first) * L_(first + 1, first);
  }

  void fit_rule(std::size_t d, const Means& means) {
    std::vector<Dependence> factors;
    for (std::size_t a = d; a < levels_.size(); ++a) {
      double variance = 0;
      for (std::size_t later = d + 1; later <= a; ++later) variance += L_(a, later) * L_(a, later);
      factors.push_back({&g_, means[a], L_(a, d), std::sqrt(variance)});
    }
    levels_[d].rule.fit(factors, levels_.size() <= 2 ? 1.3 : 0.9);
  }

  double descend(std::size_t d, const Means& means, double weight) {
    if (d == levels_.size()) return of_bare_fields(means);
    stop_.poll();
    auto& [uses, rule, values, slopes] = levels_[d];
    if (!rule.is_even) fit_rule(d, means);
    values.resize(rule.size());
    slopes.resize(rule.size());
    std::ranges::transform(rule.nodes, values.begin(), [&](double u) { return means[d] + L_(d, d) * u; });
    g_.apply(values, values.data(), slopes.data());
    double sum = 0;
    for (std::size_t j = 0; j < rule.size(); ++j) {
      double term = rule.weights[j];
      for (const Use use : uses) term *= use == Use::value ? values[j] : slopes[j];
      if (d + 1 < levels_.size() && std::abs(weight * term) < 1e-17) continue;
      Means moved = means;
      for (std::size_t a = d + 1; a < L_.rows(); ++a) moved[a] += L_(a, d) * rule.nodes[j];
      sum += term * descend(d + 1, moved, weight * term);
    }
    return sum;
  }

  const Activation& g_;
  StopToken stop_;
  std::vector<Level> levels_;
  Means centres_{};
  Matrix L_;
};

}  // namespace

double nested_average(const Fields& fields, const Activation& g, std::span<const Part> parts,
                      StopToken stop) {
  return NestedAverage(fields, g, parts, stop).average();
}

Matrix triangular_root(const Matrix& covariance) {
  const Matrix& C = covariance;
  Matrix L(C.rows(), C.rows());
  for (std::size_t j = 0; j < C.rows(); ++j) {
    for (std::size_t i = j; i < C.rows(); ++i) {
      double rest = C(i, j);
      for (std::size_t k = 0; k < j; ++k) rest -= L(i, k) * L(j, k);
      if (i == j && rest <= 1e-15 * C(j, j)) break;
      L(i, j) = i == j ? std::sqrt(rest) : rest / L(j, j);
    }
  }
  return L;
}

}  // namespace etasweep::online
