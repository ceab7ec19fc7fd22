// The units' fields are independent, so every average is a product of averages over one field, and the maps
// commute with permutations of the units.
//
// A step takes covariances to covariances, so the top perpendicular mode is itself symmetric: it has one
// value for a unit with itself and one for two units. The parallel modes fall into four representations.
#include <algorithm>
#include <cmath>
#include <functional>

#include "models/activations/normal_rule.hpp"
#include "models/online/theory/linearisation.hpp"
#include "models/online/theory/symmetry.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

/// A function of one unit's field, at the nodes of a rule.
using UnitFeature = std::vector<double>;
using UnitFeatures = std::vector<UnitFeature>;

/// A coordinate of a symmetric covariance: two features, of one unit or of two.
struct FeaturePair {
  std::size_t first;
  std::size_t second;
  std::size_t second_unit;  ///< 0 or 1. The first feature's is 0.
};

std::vector<FeaturePair> feature_pairs(std::size_t features) {
  std::vector<FeaturePair> pairs;
  for (std::size_t first = 0; first < features; ++first) {
    for (std::size_t second = 0; second <= first; ++second)
      pairs.insert(pairs.end(), {{first, second, 0}, {first, second, 1}});
  }
  return pairs;
}

std::size_t place_of_pair(std::size_t one, std::size_t other, bool same_unit) {
  return std::max(one, other) * (std::max(one, other) + 1) + 2 * std::min(one, other) + (same_unit ? 0 : 1);
}

/// A⁻¹ B.
Matrix divided(const Matrix& A, const Matrix& B) {
  const LinearSolver solver(A);
  Matrix columns = transposed(B);
  for (std::size_t j = 0; j < columns.rows(); ++j) solver.solve(columns.view()[j]);
  return transposed(columns);
}

class WideLinearisation final : public Linearisation {
 public:
  explicit WideLinearisation(const Setup& setup)
      : K_(static_cast<double>(setup.whole_K)),
        is_slow_(setup.scaling == 1),
        units_(4, {{.members = {{0}, {1}, {2}, {3}}, .size = K_}}) {
    const double width = std::sqrt(setup.T(0, 0));
    rule_.fit({{{setup.activation->function, setup.phi[0], width}}}, 2);
    UnitFeature g(rule_.size());
    a_ = g;
    std::ranges::transform(rule_.nodes, g.begin(), [&](double u) { return setup.phi[0] + width * u; });
    setup.activation->function->apply(g, g.data(), a_.data());
    a_ = scaled(setup.v[0], a_);
    if (setup.trains_w()) f_.push_back(scaled(std::sqrt(setup.eta_w), g));
    if (setup.trains_bias()) f_.push_back(scaled(std::sqrt(setup.eta_bias), a_));

    noise_ = coupling({a_}, {a_});
    damping_ = damping({a_});
    if (setup.scaling > 0 || f_.empty()) return;
    const Matrix change = combined(1, coupling(f_, f_), -1, damping(f_));
    fast_variables_diverge_ = !(spectral_abscissa(change) < 0);
    noise_ = combined(1, noise_, -1, coupling({a_}, f_) * divided(change, coupling(f_, {a_})));
  }

  std::vector<double> perpendicular(double eta) const override {
    return {fast_variables_diverge_ ? infinity
                                    : spectral_abscissa(combined(eta * eta, noise_, -eta, damping_))};
  }

  // With a = a₀ + a₁u + ã, the departure x_in of unit i along another teacher unit n changes the output by
  // a₀u_n + a₁u_i u_n + ã_i u_n. Only the first of these overlaps with a unit's own features.
  std::vector<double> parallel(double eta) const override {
    const double a0 = mean({{0, &a_}});
    const double a1 = mean({{0, &a_}, {0, &rule_.nodes}});
    const double square = mean({{0, &a_}, {0, &a_}});
    double antisymmetric = square - a0 * a0 - a1 * a1;
    if (antisymmetric < 1e-12 * square) antisymmetric = 0;  // Quadratic units can be rotated into each other.
    const double symmetric = antisymmetric + 2 * a1 * a1;
    std::vector<double> spectrum = {eta * antisymmetric, eta * symmetric};
    add_modes({a0 * std::sqrt(K_ - 1)}, {symmetric}, K_, eta, spectrum);
    add_modes({a0 * std::sqrt(K_ / 2 - 1), -a0 * std::sqrt(K_ / 2)}, {symmetric, antisymmetric}, 0, eta,
              spectrum);
    std::erase(spectrum, 0.0);
    std::ranges::sort(spectrum);
    for (double& value : spectrum) value = 0 - value;
    return spectrum;
  }

  std::vector<double> hidden(double /*eta*/) const override { return {}; }

  double critical_rate() const override {
    if (fast_variables_diverge_) return 0;
    return least_damping() == 0 ? infinity : 1 / spectral_abscissa(divided(damping_, noise_));
  }

  double least_damping() const override {
    return 2 * (mean({{0, &a_}, {0, &a_}}) - mean({{0, &a_}, {1, &a_}}));
  }

 private:
  struct OnUnit {
    std::size_t unit;
    const UnitFeature* feature;
  };

  static UnitFeature scaled(double factor, UnitFeature feature) {
    for (double& value : feature) value *= factor;
    return feature;
  }

  double mean(std::initializer_list<OnUnit> factors) const {
    double product = 1;
    for (std::size_t unit = 0; unit < 4; ++unit) {
      if (std::ranges::count(factors, unit, &OnUnit::unit) == 0) continue;
      double sum = 0;
      for (std::size_t j = 0; j < rule_.size(); ++j) {
        double term = rule_.weights[j];
        for (const OnUnit& factor : factors) term *= factor.unit == unit ? (*factor.feature)[j] : 1;
        sum += term;
      }
      product *= sum;
    }
    return product;
  }

  /// C_pr.
  Matrix coupling(const UnitFeatures& p, const UnitFeatures& r) const {
    const std::vector<FeaturePair> rows = feature_pairs(p.size());
    Matrix map(rows.size(), r.size() * (r.size() + 1));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto [first, second, k] = rows[row];
      for (std::size_t one = 0; one < 4 * r.size(); ++one) {
        for (std::size_t other = 0; other < 4 * r.size(); ++other) {
          const std::size_t j = one % 4;
          const std::size_t l = other % 4;
          map(row, place_of_pair(one / 4, other / 4, j == l)) +=
              units_.count({0, k, j, l}, 2) *
              mean({{0, &p[first]}, {k, &p[second]}, {j, &r[one / 4]}, {l, &r[other / 4]}});
        }
      }
    }
    return map;
  }

  /// D_p.
  Matrix damping(const UnitFeatures& p) const {
    const std::vector<FeaturePair> rows = feature_pairs(p.size());
    Matrix map(rows.size(), rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto [first, second, k] = rows[row];
      for (std::size_t one = 0; one < 4 * p.size(); ++one) {
        const std::size_t j = one % 4;
        const double count = units_.count({0, k, j}, 2);
        map(row, place_of_pair(one / 4, second, j == k)) += count * mean({{0, &p[first]}, {j, &p[one / 4]}});
        map(row, place_of_pair(one / 4, first, j == 0)) += count * mean({{k, &p[second]}, {j, &p[one / 4]}});
      }
    }
    return map;
  }

  /// Of one representation. Its x-modes add `tilts` to each unit's factor of u, and have `squares` besides.
  /// The means of the units' own features add up `sharing` times.
  void add_modes(const std::vector<double>& tilts, const std::vector<double>& squares, double sharing,
                 double eta, std::vector<double>& spectrum) const {
    UnitFeatures features;
    for (const double tilt : tilts) features.push_back(scaled(tilt, rule_.nodes));
    features.push_back(a_);
    std::ranges::transform(a_, rule_.nodes, features.back().begin(), std::multiplies<>());
    const std::size_t slow = is_slow_ ? features.size() + f_.size() : features.size();
    features.insert(features.end(), f_.begin(), f_.end());
    Matrix gram(features.size(), features.size());
    for (std::size_t j = 0; j < gram.rows(); ++j) {
      for (std::size_t l = 0; l < gram.rows(); ++l) {
        gram(j, l) = mean({{0, &features[j]}, {0, &features[l]}}) +
                     (sharing - 1) * mean({{0, &features[j]}, {1, &features[l]}});
      }
      if (j < squares.size()) gram(j, j) += squares[j];
    }
    for (std::size_t fast = gram.rows(); fast-- > slow;) {
      for (std::size_t j = 0; j < fast && gram(fast, fast) > 0; ++j) {
        for (std::size_t l = 0; l < fast; ++l) gram(j, l) -= gram(j, fast) * gram(fast, l) / gram(fast, fast);
      }
    }
    Matrix hessian(slow, slow);
    const auto scale = [&](std::size_t j) { return j <= tilts.size() ? std::sqrt(eta) : 1; };
    double least_scale = infinity;
    for (std::size_t j = 0; j < slow; ++j) {
      for (std::size_t l = 0; l < slow; ++l) hessian(j, l) = scale(j) * scale(l) * gram(j, l);
      const double own = scale(j) * scale(j) * mean({{0, &features[j]}, {0, &features[j]}});
      if (j >= tilts.size() && own > 0) least_scale = std::min(least_scale, own);
    }
    const std::vector<double> values = symmetric_eigenvalues(hessian);
    // A homogeneous unit's zero mode shows as rounding.
    const double rounding = std::max(1e-9 * least_scale, 1e-15 * values.front());
    std::ranges::copy_if(values, std::back_inserter(spectrum),
                         [&](double value) { return value > rounding; });
  }

  double K_;
  bool is_slow_;
  Symmetry units_;
  NormalRule rule_;
  UnitFeature a_;
  UnitFeatures f_;
  Matrix noise_;    ///< N.
  Matrix damping_;  ///< D_a.
  bool fast_variables_diverge_ = false;
};

}  // namespace

std::unique_ptr<Linearisation> wide_linearisation(const Setup& setup) {
  return std::make_unique<WideLinearisation>(setup);
}

}  // namespace etasweep::online
