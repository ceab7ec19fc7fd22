// The fields are mean + L u with L lower triangular and u standard normal, so the integrals nest: the
// student's fields outside, and inside the teacher's, over which only the powers of r are needed.
#include "models/online/theory/field_quadrature.hpp"

#include <algorithm>
#include <array>

#include "numerics/orthant.hpp"
#include "numerics/quadrature.hpp"

namespace etasweep::online {
namespace {

constexpr std::size_t max_fields = 6;

struct Node {
  double u;
  double weight;  ///< The normal density included.
};

/// The trapezoid rule with step 2π/(sharpness · band) has an error of about exp(−sharpness²/2) on a normal
/// density whose spectrum the integrand widens by the factor `band`.
struct Resolution {
  double sharpness;
  double max_band;
};

/// By the number of fields, from 2.
constexpr std::array<Resolution, max_fields - 1> resolutions = {
    {{7.5, 60}, {6.5, 10}, {5.5, 5}, {4.7, 3}, {4.2, 2.1}}};

Matrix triangular_root(const Matrix& C) {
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

class NestedQuadrature {
 public:
  NestedQuadrature(const Setup& setup, const OrderParameters& state, std::span<const Monomial> wanted,
                   StopToken stop)
      : setup_(setup), w_(state.w), stop_(stop), count_(setup.K + setup.M), sums_(wanted.size()) {
    for (const Monomial monomial : wanted) {
      Exponents& exponents = wanted_.emplace_back();
      for (std::size_t i = 0; i <= setup.K; ++i) exponents[i] = monomial.exponent(i);
    }
    const Fields fields = joint_fields(setup, state);
    L_ = triangular_root(fields.covariance);
    std::copy(fields.mean.begin(), fields.mean.end(), means_.begin());
    const bool bounded = setup.form(0).is_sigmoid() && setup.form(setup.K).is_sigmoid();
    radius_ = resolutions.at(count_ - 2).sharpness + (bounded ? 1 : 2);
    splits_at_kinks_ = count_ == 2 && (setup.form(0).has_kink() || setup.form(1).has_kink());
    for (std::size_t d = 0; d < count_; ++d) rules_[d] = trapezoid_rule(d);
  }

  std::vector<double> integrate() {
    descend(0, means_, {.weight = 1, .room = radius_ * radius_, .residual = 0});
    for (double& sum : sums_) sum /= mass_;
    return sums_;
  }

 private:
  using Exponents = std::array<unsigned, max_fields>;
  using Means = std::array<double, max_fields>;

  /// What the outer dimensions have fixed.
  struct Path {
    double weight;
    double room;  ///< The grid is a ball: this is what is left of its squared radius.
    double residual;
  };

  /// How much finer than the normal density the integrand varies along dimension d. It rises in steps, so
  /// that the grid seldom changes along a curve, and the equations of motion are smooth in between.
  double band(std::size_t d) const {
    double spread = 1;
    for (std::size_t a = d; a < count_; ++a) {
      const ActivationForm& form = setup_.form(a);
      const double factors = (a < setup_.K ? 5 : 3) * (form.is_mixture() ? 2 : 1);
      if (form.is_sigmoid()) spread = std::max(spread, 1 + factors * L_(a, d) * L_(a, d));
      if (form.has_kink()) spread = std::max(spread, 1 + 8 * L_(a, d) * L_(a, d) / (1e-300 + variance(a)));
    }
    const double stepped = std::pow(1.2, std::ceil(std::log(spread) / (2 * std::log(1.2)) + 0.5));
    return std::min(resolutions[count_ - 2].max_band, stepped);
  }

  double variance(std::size_t a) const {
    double sum = 0;
    for (std::size_t d = 0; d <= a; ++d) sum += L_(a, d) * L_(a, d);
    return sum;
  }

  std::vector<Node> trapezoid_rule(std::size_t d) const {
    const double step = 2 * std::numbers::pi / (resolutions[count_ - 2].sharpness * band(d));
    const auto last = static_cast<int>(radius_ / step);
    std::vector<Node> rule;
    for (int j = -last; j <= last; ++j) rule.push_back({j * step, step * normal_density(j * step)});
    return rule;
  }

  /// Gauss-Legendre panels that end wherever the mean of this or a later field crosses its kink.
  std::vector<Node> split_rule(std::size_t d, const Means& means) const {
    const auto panels = static_cast<int>(2 * band(d)) + 2;
    std::vector<double> edges;
    for (int j = 0; j <= panels; ++j) edges.push_back(radius_ * (2.0 * j / panels - 1));
    for (std::size_t a = d; a < count_; ++a) {
      if (setup_.form(a).has_kink() && std::abs(means[a]) < radius_ * std::abs(L_(a, d))) {
        edges.push_back(-means[a] / L_(a, d));
      }
    }
    std::sort(edges.begin(), edges.end());
    std::vector<Node> rule;
    for (std::size_t j = 0; j + 1 < edges.size(); ++j) {
      for (const auto [u, weight] : gauss_panel(edges[j], edges[j + 1]))
        rule.push_back({u, weight * normal_density(u)});
    }
    return rule;
  }

  void descend(std::size_t d, const Means& means, const Path& path) {
    if (splits_at_kinks_) rules_[d] = split_rule(d, means);
    const auto g = setup_.form(d).function;
    const double u_d = d < setup_.K ? -w_[d] : setup_.v[d - setup_.K];
    for (const Node& node : rules_[d]) {
      if (node.u * node.u > path.room) continue;
      const double output = g(means[d] + L_(d, d) * node.u);
      const Path next{path.weight * node.weight, path.room - node.u * node.u, path.residual + u_d * output};
      if (d + 1 == count_) {
        double term = next.weight;
        for (double& sum : residual_powers_) {
          sum += term;
          term *= next.residual;
        }
        continue;
      }
      Means moved = means;
      for (std::size_t a = d + 1; a < count_; ++a) moved[a] += L_(a, d) * node.u;
      for (std::size_t p = 0; d < setup_.K && p < powers_[d].size(); ++p) {
        powers_[d][p] = p == 0 ? 1 : powers_[d][p - 1] * output;
      }
      descend(d + 1, moved, next);
      if (d + 1 == setup_.K) collect();
    }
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
    for (std::size_t j = 0; j < wanted_.size(); ++j) {
      double term = r[wanted_[j][setup_.K]];
      for (std::size_t i = 0; i < setup_.K; ++i) term *= powers_[i][wanted_[j][i]];
      sums_[j] += term;
    }
    r.fill(0);
  }

  const Setup& setup_;
  const std::vector<double>& w_;
  std::vector<Exponents> wanted_;
  StopToken stop_;
  std::size_t count_;
  Matrix L_;
  Means means_{};
  double radius_ = 0;
  bool splits_at_kinks_ = false;
  std::array<std::vector<Node>, max_fields> rules_;
  std::array<std::array<double, 9>, max_fields> powers_{};
  std::array<double, 5> residual_powers_{};
  std::vector<double> sums_;
  double mass_ = 0;
};

}  // namespace

std::vector<double> field_quadrature(const Setup& setup, const OrderParameters& state,
                                     std::span<const Monomial> wanted, StopToken stop) {
  return NestedQuadrature(setup, state, wanted, stop).integrate();
}

}  // namespace etasweep::online
