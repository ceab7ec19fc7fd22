// The stationary law of w under scaling 0. With η = eta_w and λ = weight_decay_w, the mean solves
// (⟨g gᵀ⟩ + λ) w̄ = ⟨g τ⟩, and one example takes the fluctuation d = w − w̄ to
//
//     d′ = (1 − ηλ) d − ηλ w̄ + η g (r − g·d),        r = label − w̄·g.
//
// That is linear in d, which is independent of the example, so the moments of d of each degree obey a linear
// equation, given the lower ones. The first layer needs degree 4; the Gaussian closure stops at 2.
#include <algorithm>

#include "models/online/check.hpp"
#include "models/online/generalisation.hpp"
#include "models/online/theory/fast_variables.hpp"
#include "models/online/theory/residual_moments.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

constexpr auto variable = Monomial::variable;

class FluctuatingWeights final : public FastVariables {
 public:
  FluctuatingWeights(const Setup& setup, StopToken stop)
      : setup_(setup),
        stop_(stop),
        exact_(setup.closure != Closure::gaussian && exact_closure_obstacle(setup).empty()),
        averages_(setup, stop),
        forces_(setup, stop) {}

  bool settle(const OrderParameters& state) override {
    state_ = state;
    fields_ = joint_fields(setup_, state_);
    if (!solve_mean()) return false;
    example_ = residual_moments(setup_, state_, exact_ ? 8 : 4, stop_);
    moments_ = {{Monomial(), 1}};
    for (std::size_t i = 0; i < setup_.K; ++i) moments_[variable(i)] = 0;
    if (!solve_moments(2)) return false;
    if (exact_) return solve_moments(3) && solve_moments(4);
    close_as_gaussian();
    return true;
  }

  const Forces& forces() override {
    forces_.set_weights(state_.w, &moments_);
    forces_.compute_drift(fields_);
    forces_.compute_diffusion(fields_);
    forces_.compute_pull(fields_.covariance);
    return forces_;
  }

  Observation observe() override {
    double excess = 0;
    for (std::size_t i = 0; i < setup_.K; ++i) {
      for (std::size_t k = 0; k < setup_.K; ++k) excess += covariance(i, k) * averages_.value_value(i, k) / 2;
    }
    return {.mean = state_,
            .eg = generalisation_error(setup_, state_) + std::max(excess, 0.0),
            .w_variance = std::max(covariance(0, 0), 0.0)};
  }

 private:
  /// A term of the expansion of ∏ d′_i: coefficient · (powers of d) · (powers of g and r).
  struct Expanded {
    double coefficient = 1;
    Monomial of_d;
    Monomial of_example;
    bool unmoved = true;  ///< Every factor so far is (1 − ηλ) d_i.
  };

  double covariance(std::size_t i, std::size_t k) const { return moments_.at(variable(i) * variable(k)); }

  bool solve_mean() {
    averages_.compute_values(fields_);
    Matrix gram(setup_.K, setup_.K);
    for (std::size_t i = 0; i < setup_.K; ++i) {
      for (std::size_t k = 0; k < setup_.K; ++k) gram(i, k) = averages_.value_value(i, k);
      gram(i, i) += setup_.weight_decay_w;
      state_.w[i] = 0;
      for (std::size_t n = 0; n < setup_.M; ++n)
        state_.w[i] += setup_.v[n] * averages_.value_value(i, setup_.K + n);
    }
    const std::vector<double> spectrum = symmetric_eigenvalues(gram);
    if (!(spectrum.back() > 1e-13 * spectrum.front())) return false;
    LinearSolver(gram).solve(state_.w);
    return true;
  }

  /// Adds the mean of term · ∏ d′_i over the factors of `product` from `next` on to the coefficients of the
  /// moments of d. The unmoved term is left out, since for small η it all but cancels against the moment
  /// itself.
  void expand(Monomial product, unsigned next, const Expanded& term, WeightMoments& coefficients) const {
    if (term.coefficient == 0) return;
    if (next == product.degree()) {
      if (!term.unmoved) coefficients[term.of_d] += term.coefficient * example_.at(term.of_example);
      return;
    }
    const std::size_t i = product[next];
    const auto add = [&](double coefficient, Monomial of_d, Monomial of_example, bool unmoved = false) {
      expand(product, next + 1,
             {term.coefficient * coefficient, term.of_d * of_d, term.of_example * of_example,
              term.unmoved && unmoved},
             coefficients);
    };
    const double decay = setup_.eta_w * setup_.weight_decay_w;
    add(1 - decay, variable(i), {}, true);
    add(-decay * state_.w[i], {}, {});
    add(setup_.eta_w, {}, variable(i) * variable(setup_.K));
    for (std::size_t j = 0; j < setup_.K; ++j) add(-setup_.eta_w, variable(j), variable(i) * variable(j));
  }

  /// False if the moments of this degree grow without bound.
  bool solve_moments(unsigned degree) {
    const std::vector<Monomial> unknowns = monomials(setup_.K, degree);
    const double decay = setup_.eta_w * setup_.weight_decay_w;
    double unmoved_change = 0;  // (1 − ηλ)^degree − 1.
    for (unsigned k = 0; k < degree; ++k) unmoved_change -= decay * (1 + unmoved_change);

    // One example changes the moments m by change · m − sink.
    Matrix change = Matrix::diagonal(unknowns.size(), unknowns.size(), unmoved_change);
    std::vector<double> sink(unknowns.size());
    for (std::size_t row = 0; row < unknowns.size(); ++row) {
      stop_.poll();
      WeightMoments coefficients;
      expand(unknowns[row], 0, {}, coefficients);
      for (const auto& [monomial, coefficient] : coefficients) {
        if (monomial.degree() == degree) {
          change(row, std::lower_bound(unknowns.begin(), unknowns.end(), monomial) - unknowns.begin()) +=
              coefficient;
        } else {
          sink[row] -= coefficient * moments_.at(monomial);
        }
      }
    }
    // At an even degree the map keeps moments positive, so its leading eigenvalue is real.
    if (degree % 2 == 0 && !(spectral_abscissa(change) < 0)) return false;
    LinearSolver(change).solve(sink);
    for (std::size_t row = 0; row < unknowns.size(); ++row) moments_[unknowns[row]] = sink[row];
    return true;
  }

  void close_as_gaussian() {
    for (const Monomial monomial : monomials(setup_.K, 3)) moments_[monomial] = 0;
    for (const Monomial i : monomials(setup_.K, 4)) {
      moments_[i] = covariance(i[0], i[1]) * covariance(i[2], i[3]) +
                    covariance(i[0], i[2]) * covariance(i[1], i[3]) +
                    covariance(i[0], i[3]) * covariance(i[1], i[2]);
    }
  }

  const Setup& setup_;
  StopToken stop_;
  bool exact_;
  FieldAverages averages_;
  Forces forces_;
  OrderParameters state_;
  Fields fields_;
  std::map<Monomial, double> example_;
  WeightMoments moments_;
};

}  // namespace

std::unique_ptr<FastVariables> fluctuating_weights(const Setup& setup, StopToken stop) {
  return std::make_unique<FluctuatingWeights>(setup, stop);
}

}  // namespace etasweep::online
