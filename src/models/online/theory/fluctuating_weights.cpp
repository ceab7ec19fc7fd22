// The stationary law of fast w. With η = eta_w, λ = weight_decay_w and G = ⟨g gᵀ⟩, the mean solves
// (G + λ) w̄ = ⟨g τ⟩, and under scaling 0 one example takes the fluctuation d = w − w̄ to
//
//     d′ = (1 − ηλ) d − ηλ w̄ + η g (r − g·d),        r = label − w̄·g.
//
// That is linear in d, which is independent of the example, so the moments of d of each degree obey a linear
// equation, given the lower ones. The first layer needs degree 4; the Gaussian closure stops at the
// covariance,
//
//     λ (2 − ηλ) Σ + (1 − ηλ) (GΣ + ΣG) − η ⟨g gᵀ (gᵀΣg)⟩ = η (⟨g gᵀ r²⟩ − λ² w̄ w̄ᵀ).
#include <algorithm>

#include "models/online/theory/fast_variables.hpp"
#include "models/online/theory/scope.hpp"
#include "models/online/theory/weight_moments.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

constexpr auto variable = Monomial::variable;

class FluctuatingWeights final : public FastVariables {
 public:
  FluctuatingWeights(const Setup& setup, const Symmetry& symmetry, StopToken stop)
      : setup_(setup),
        symmetry_(symmetry),
        stop_(stop),
        K_(setup.K),
        averages_(setup, symmetry, stop),
        forces_(setup, symmetry, stop),
        covariance_(K_, K_) {
    for (std::size_t i = 0; i < K_; ++i) {
      if (symmetry.first_like(std::array{i})[0] == i) units_.push_back(i);
      for (std::size_t k = 0; k <= i; ++k) {
        if (symmetry.first_entry(i, k) == Symmetry::Pair{i, k}) entries_.push_back({i, k});
      }
    }
    if (!takes_exact_closure(setup)) return;
    const std::size_t fields = K_ + setup.M;
    samples_covariance_ = entries_.size() * fields * fields > 1000;
    if (fields <= max_nested_fields) nested_ = nested_examples(setup, stop);
    equations_.emplace(setup, stop);
    for (unsigned p = 0; p < example_.size(); ++p) example_[p].assign(monomial_count(K_ + 1, 2 * p), 1);
  }

  bool settle(const OrderParameters& state) override {
    state_ = state;
    fields_ = joint_fields(setup_, state_);
    if (!solve_mean()) return fail(notes::dependent_units);
    if (setup_.scaling > 0) return true;
    if (!samples_covariance_ && !solve_covariance()) return fail(notes::no_variance);
    if (equations_) return solve_higher_moments();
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

  const OrderParameters& point() const override { return state_; }

  Observation observe() override {
    double excess = 0;
    for (std::size_t i = 0; i < K_; ++i) {
      for (std::size_t k = 0; k < K_; ++k)
        excess += symmetry_.count({i, k}, 0) * covariance_(i, k) * averages_.value_value(i, k) / 2;
    }
    forces_.set_weights(state_.w);
    Observation seen{.mean = state_,
                     .eg = forces_.error(fields_) + std::max(excess, 0.0),
                     .w_variance = std::max(covariance_(0, 0), 0.0)};
    if (is_sampled_) seen.caveats.push_back(notes::sampled);
    if (!equations_ && setup_.scaling == 0) seen.caveats.push_back(notes::gaussian);
    return seen;
  }

  double tolerance() const override {
    if (!equations_ || K_ + setup_.M == 2) return 0;
    if (setup_.teacher_activation->function->jumps(0)) return 1e-5;  // Each point that crosses it is a step.
    return !nested_ || setup_.activation->function->jumps(2) || setup_.teacher_activation->function->jumps(2)
               ? 1e-7
               : 1e-9;
  }

 private:
  std::size_t unit_place(std::size_t i) const {
    return std::ranges::lower_bound(units_, symmetry_.first_like(std::array{i})[0]) - units_.begin();
  }

  std::size_t entry_place(std::size_t i, std::size_t k) const {
    return std::ranges::lower_bound(entries_, symmetry_.first_entry(i, k)) - entries_.begin();
  }

  bool solve_mean() {
    averages_.compute_values(fields_);
    const Matrix& G = averages_.value_value;
    Matrix gram = Matrix::diagonal(K_, K_, setup_.weight_decay_w);
    for (std::size_t i = 0; i < K_; ++i) {
      for (std::size_t k = 0; k < K_; ++k) gram(i, k) += G(i, k);
    }
    const std::vector<double> spectrum = symmetric_eigenvalues(gram);
    if (!(spectrum.back() > 1e-13 * spectrum.front())) return false;

    Matrix system(units_.size(), units_.size());
    std::vector<double> mean(units_.size());
    for (std::size_t row = 0; row < units_.size(); ++row) {
      const std::size_t i = units_[row];
      for (std::size_t k = 0; k < K_; ++k)
        system(row, unit_place(k)) += symmetry_.count({i, k}, 1) * gram(i, k);
      for (std::size_t a = K_; a < G.columns(); ++a)
        mean[row] += symmetry_.count({i, a}, 1) * setup_.v[a - K_] * G(i, a);
    }
    LinearSolver(system).solve(mean);
    for (std::size_t i = 0; i < K_; ++i) state_.w[i] = mean[unit_place(i)];
    return true;
  }

  bool solve_covariance() {
    const double eta = setup_.eta_w;
    const double decay = setup_.weight_decay_w;
    const Matrix& G = averages_.value_value;
    const auto u = [&](std::size_t a) { return a < K_ ? -state_.w[a] : setup_.v[a - K_]; };
    Matrix change = Matrix::diagonal(entries_.size(), entries_.size(), -decay * (2 - eta * decay));
    std::vector<double> sink(entries_.size());
    for (std::size_t row = 0; row < entries_.size(); ++row) {
      const auto [i, k] = entries_[row];
      for (std::size_t j = 0; j < K_; ++j) {
        const double weight = (1 - eta * decay) * symmetry_.count({i, k, j}, 2);
        change(row, entry_place(j, k)) -= weight * G(i, j);
        change(row, entry_place(j, i)) -= weight * G(k, j);
      }
      sink[row] = eta * (decay * decay * u(i) * u(k) - setup_.noise * setup_.noise * G(i, k));
      const Matrix& quartic = averages_.value_quartic(fields_, i, k);
      const Matrix& counts = symmetry_.pairs_beside(i, k).counts;
      for (std::size_t a = 0; a < quartic.rows(); ++a) {
        for (std::size_t b = 0; b <= a; ++b) {
          const double term = (a == b ? 1 : 2) * eta * counts(a, b) * quartic(a, b);
          sink[row] -= term * u(a) * u(b);
          if (a < K_) change(row, entry_place(a, b)) += term;
        }
      }
    }
    // The map keeps covariances positive, so its leading eigenvalue is real, and its eigenvector symmetric.
    if (!(spectral_abscissa(change) < 0)) return false;
    LinearSolver(change).solve(sink);
    for (std::size_t i = 0; i < K_; ++i) {
      for (std::size_t k = 0; k < K_; ++k) covariance_(i, k) = sink[entry_place(i, k)];
    }
    return true;
  }

  bool solve_higher_moments() {
    is_sampled_ = !nested_ || !nested_->resolves(state_);
    if (is_sampled_ && !sampled_) sampled_ = sampled_examples(setup_, symmetry_, stop_);
    (is_sampled_ ? sampled_ : nested_)->integrate(state_, example_);
    for (std::size_t i = 0; i < K_; ++i) {
      example_[1][(variable(i) * variable(K_)).rank()] = setup_.weight_decay_w * state_.w[i];
      for (std::size_t k = 0; k <= i; ++k)
        example_[1][(variable(i) * variable(k)).rank()] = averages_.value_value(i, k);
    }
    std::vector<double> of_z(K_ + 1);
    of_z.back() = 1;
    if (!samples_covariance_) {
      const std::vector<Monomial> pairs = monomials(K_, 2);
      of_z.insert(of_z.begin(), pairs.size(), 0);
      std::ranges::transform(pairs, of_z.begin(),
                             [&](Monomial pair) { return covariance_(pair[0], pair[1]); });
    } else if (!equations_->solve(2, example_, state_.w, of_z)) {
      return fail(notes::no_variance);
    }
    if (!equations_->solve(3, example_, state_.w, of_z) || !equations_->solve(4, example_, state_.w, of_z))
      return fail(notes::no_fourth_moment);
    const double* next = of_z.data();
    for (unsigned degree = 5; degree-- > 0;) {
      for (const Monomial monomial : monomials(K_, degree)) moments_[monomial] = *next++;
    }
    for (const Monomial i : monomials(K_, 2)) covariance_(i[0], i[1]) = covariance_(i[1], i[0]) = moments_[i];
    return true;
  }

  void close_as_gaussian() {
    const Matrix& C = covariance_;
    moments_[Monomial()] = 1;
    for (const unsigned degree : {1U, 3U}) {
      for (const Monomial monomial : monomials(K_, degree)) moments_[monomial] = 0;
    }
    for (const Monomial i : monomials(K_, 2)) moments_[i] = C(i[0], i[1]);
    for (const Monomial i : monomials(K_, 4))
      moments_[i] =
          C(i[0], i[1]) * C(i[2], i[3]) + C(i[0], i[2]) * C(i[1], i[3]) + C(i[0], i[3]) * C(i[1], i[2]);
  }

  const Setup& setup_;
  const Symmetry& symmetry_;
  StopToken stop_;
  std::size_t K_;
  std::vector<std::size_t> units_;       ///< The first of each kind.
  std::vector<Symmetry::Pair> entries_;  ///< Likewise, of the covariance.
  FieldAverages averages_;
  Forces forces_;

  // For the exact closure.
  std::unique_ptr<ExampleRule> nested_, sampled_;
  std::optional<MomentEquations> equations_;
  bool is_sampled_ = false;
  bool samples_covariance_ = false;  ///< Where its own averages would cost more than all the rest.
  ExampleMoments example_;

  OrderParameters state_;
  Fields fields_;
  Matrix covariance_;
  WeightMoments moments_;
};

}  // namespace

std::unique_ptr<FastVariables> fluctuating_weights(const Setup& setup, const Symmetry& symmetry,
                                                   StopToken stop) {
  return std::make_unique<FluctuatingWeights>(setup, symmetry, stop);
}

}  // namespace etasweep::online
