// Each example moves the fast variables θ by a step f(θ, example). For scaling > 0 the steps vanish as N
// grows, and θ rests where ⟨f⟩ = 0. For scaling 0, θ is taken to be Gaussian with a mean μ and a covariance Σ
// that one step leaves as they are (Endres and Riegler, eqs. 7 and 8):
//
//     ⟨f⟩ = 0,        ⟨(θ − μ) fᵀ⟩ + ⟨f (θ − μ)ᵀ⟩ + ⟨f fᵀ⟩ = 0.
#include <algorithm>
#include <cmath>
#include <utility>

#include "models/online/theory/fast_variables.hpp"
#include "models/online/theory/joint_closure.hpp"
#include "models/online/theory/scope.hpp"
#include "numerics/equilibrium.hpp"
#include "numerics/norms.hpp"

namespace etasweep::online {
namespace {

/// Σ is kept as its coefficients c_ik, k ≤ i, on the squares of e_i (for k = i) and e_i + e_k. Raising one of
/// them, as a finite difference does, then leaves a covariance even where Σ is all but zero.
void covariance_from_coefficients(std::span<const double> coefficients, Matrix& covariance) {
  for (std::size_t i = 0, next = 0; i < covariance.rows(); ++i) {
    covariance(i, i) = coefficients[next + i];
    for (std::size_t k = 0; k < i; ++k) {
      covariance(i, k) = covariance(k, i) = coefficients[next + k];
      covariance(i, i) += covariance(i, k);
      covariance(k, k) += covariance(i, k);
    }
    next += i + 1;
  }
}

void coefficients_from_covariance(const Matrix& lower, std::span<double> coefficients) {
  for (std::size_t i = 0, next = 0; i < lower.rows(); ++i, ++next) {
    for (std::size_t k = 0; k < i; ++k) coefficients[next++] = lower(i, k);
    coefficients[next] = lower(i, i);
    for (std::size_t k = 0; k < lower.rows(); ++k) {
      if (k != i) coefficients[next] -= lower(std::max(i, k), std::min(i, k));
    }
  }
}

/// A sigmoid's bias that spreads far beyond its field hardly moves the unit, so its variance grows as a mere
/// power of time. A trained w may have far to go at such a pace, and still come to rest.
double widest_spread(const Setup& setup) {
  if (setup.trains_w() || setup.activation->function->growth > 0) return infinity;
  return 100 *
         std::max({1.0, largest_magnitude(setup.T.values()), largest_magnitude(setup.start.Q.values())});
}

/// The unknowns are the means of the trained w and biases, and for scaling 0 the coefficients of Σ. As an
/// OdeSystem this is their flow at frozen R and Q.
class RelaxedVariables final : public FastVariables, private OdeSystem {
 public:
  RelaxedVariables(const Setup& setup, StopToken stop)
      : setup_(setup),
        count_((setup.trains_w() ? setup.K : 0) + (setup.trains_bias() ? setup.K : 0)),
        fluctuates_(setup.scaling == 0),
        fastest_rate_(std::max(setup.eta_w, setup.eta_bias * weight_factor(setup))),
        symmetry_(setup.K + setup.M),
        forces_(setup, symmetry_, stop),
        equilibrium_(*this, stop, {.drift = widest_spread(setup)}),
        covariance_(count_, count_) {
    if (fluctuates_ && setup.trains_w()) joint_ = std::make_unique<JointClosure>(setup, stop);
  }

  bool start(const OrderParameters& state) override {
    state_ = state;
    std::vector<double> unknowns(count_ + (fluctuates_ ? count_ * (count_ + 1) / 2 : 0));
    for (std::size_t j = 0; j < count_; ++j) unknowns[j] = mean(j);
    return come_to_rest(std::move(unknowns), notes::no_equilibrium);
  }

  bool is_local() const override { return true; }

  bool fall(const OrderParameters& state) override {
    state_ = state;
    return come_to_rest(equilibrium_.kept_point(), notes::lost_branch);
  }

  bool settle(const OrderParameters& state) override {
    state_ = state;
    return equilibrium_.follow(overlaps_of(state)) || fail(notes::lost_branch);
  }

  bool keep() override {
    std::vector<double> unknowns = equilibrium_.point();
    hold_idle_biases();
    const bool is_stable = saturate(unknowns, 1e-12)
                               ? equilibrium_.find(unknowns) == Equilibrium::Outcome::stable
                               : equilibrium_.keep();
    return is_stable || fail(notes::lost_branch);
  }

  const Forces& forces() override {
    if (joint_) {
      joint_->fill_first_layer(forces_);
      return forces_;
    }
    forces_.compute_pull(joint_fields(setup_, state_).covariance);
    return forces_;
  }

  const OrderParameters& point() const override { return state_; }

  Observation observe() override {
    const double eg = joint_ ? joint_->generalisation_error() : forces_.error(fields_);
    const auto variance = [&](bool trained, std::size_t j) {
      return trained ? std::max(covariance_(j, j), 0.0) : 0;
    };
    Observation seen{state_, eg, variance(setup_.trains_w(), 0),
                     variance(setup_.trains_bias(), count_ - setup_.K)};
    if (fluctuates_) seen.caveats.push_back(notes::gaussian);
    if (held_biases_.size() > 1) seen.caveats.push_back(notes::idle_biases);
    for (double& bias : seen.mean.bias) {
      if (!setup_.trains_bias() || !is_saturated(bias)) continue;
      bias *= infinity;
      seen.caveats.push_back(notes::drifted);
    }
    if (fluctuates_ && std::isinf(seen.mean.bias[0])) seen.bias_variance = infinity;
    return seen;
  }

 private:
  bool is_weight(std::size_t j) const { return setup_.trains_w() && j < setup_.K; }
  double& mean(std::size_t j) { return is_weight(j) ? state_.w[j] : state_.bias[j % setup_.K]; }

  /// A unit that rises for ever can have as large a bias, which a small w makes up for.
  bool is_saturated(double bias) const {
    return std::abs(bias) >= saturated_bias / 2 && std::abs(setup_.activation->function->at(bias)[1]) < 1e-3;
  }

  bool is_held(std::size_t j) const { return !is_weight(j) && is_saturated(state_.bias[j % setup_.K]); }

  bool come_to_rest(std::vector<double> unknowns, notes::Note otherwise) {
    Equilibrium::Outcome outcome = relax(unknowns);
    if (outcome == Equilibrium::Outcome::unstable) {
      // Symmetry has led to a saddle. Runs leave it by chance; here the first units go upwards.
      unknowns = equilibrium_.point();
      for (std::size_t j = 0; j < count_; ++j) unknowns[j] += 1e-2 / static_cast<double>(j + 1);
      outcome = relax(unknowns);
    }
    if (outcome == Equilibrium::Outcome::stable && hold_idle_biases())
      outcome = equilibrium_.find(equilibrium_.point());
    return outcome == Equilibrium::Outcome::stable ||
           fail(equilibrium_.is_spent() ? notes::spent : otherwise);
  }

  /// Only w·bias matters to linear units, and their biases move only along w. Newton's method would throw
  /// them about in the other directions as w turns, so there they are tied to where they now are.
  bool hold_idle_biases() {
    if (!setup_.activation->is_linear() || count_ <= setup_.K || fluctuates_) return false;
    held_biases_ = state_.bias;
    return true;
  }

  void pull_to_held_biases(std::span<double> slope) const {
    double along = 0;
    double length = 1e-300;
    for (std::size_t i = 0; i < held_biases_.size(); ++i) {
      along += state_.w[i] * (state_.bias[i] - held_biases_[i]);
      length += state_.w[i] * state_.w[i];
    }
    for (std::size_t i = 0; i < held_biases_.size(); ++i)
      slope[setup_.K + i] += held_biases_[i] + along / length * state_.w[i] - state_.bias[i];
  }

  /// A bias that drifts off slows down faster than any power, and never comes to rest. Once its unit's ⟨g′²⟩
  /// is below `least_slopes`, this sends it the rest of the way. True if it has sent any.
  bool saturate(std::vector<double>& unknowns, double least_slopes) const {
    const Activation& g = *setup_.activation->function;
    bool has_sent = false;
    for (std::size_t j = 0; j < count_; ++j) {
      const double bias = unknowns[j];
      if (is_weight(j) || std::abs(bias) < 2 || std::abs(bias) >= saturated_bias / 2) continue;
      const double Q = state_.Q(j % setup_.K, j % setup_.K);
      if (!(pair_averages(g, g, {bias, bias, Q, Q, Q}).slope_slope < least_slopes)) continue;
      unknowns[j] = std::copysign(saturated_bias, bias);
      has_sent = true;
    }
    return has_sent;
  }

  /// What moves a saturated bias is mere rounding, which Newton's method would magnify.
  void hold_saturated_biases(StepMoments& step) {
    for (std::size_t j = 0; j < count_; ++j) {
      if (!is_held(j)) continue;
      step.mean[j] = fastest_rate_ * (std::copysign(saturated_bias, mean(j)) - mean(j));
      for (std::size_t k = 0; fluctuates_ && k < count_; ++k)
        step.covariance_change(std::max(j, k), std::min(j, k)) = -fastest_rate_ * covariance_(j, k);
    }
  }

  /// Rounding makes the far end of a drift noisy and dear, so a saturated bias that still creeps outwards is
  /// not followed there.
  Equilibrium::Outcome relax(std::vector<double> unknowns) {
    constexpr double least_slopes = 1e-7;
    while (true) {
      std::vector<double> earlier = unknowns;
      const auto has_drifted = [&](double time, const std::vector<double>& now) {
        const std::vector<double> before = std::exchange(earlier, now);
        std::vector<double> sent = now;
        if (time * least_slopes < 0.1 || !saturate(sent, least_slopes)) return false;
        for (std::size_t j = 0; j < count_; ++j) {
          if ((sent[j] - now[j]) * (now[j] - before[j]) < 0) return false;
        }
        return true;
      };
      const Equilibrium::Outcome outcome = equilibrium_.find(unknowns, has_drifted);
      unknowns = equilibrium_.point();
      if (outcome != Equilibrium::Outcome::none || !saturate(unknowns, least_slopes)) return outcome;
    }
  }

  /// Gaussian biases only add their covariance to Q.
  OrderParameters blurred_state() const {
    OrderParameters blurred = state_;
    for (std::size_t i = 0; fluctuates_ && i < setup_.K; ++i) {
      for (std::size_t k = 0; k < setup_.K; ++k) blurred.Q(i, k) += covariance_(i, k);
    }
    return blurred;
  }

  /// For variables without variance, or Gaussian biases alone.
  StepMoments separate_step_moments() {
    fields_ = joint_fields(setup_, blurred_state());
    forces_.set_weights(state_.w);
    forces_.compute_drift(fields_);
    StepMoments step{.mean = std::vector<double>(count_)};
    for (std::size_t j = 0; j < count_; ++j) {
      step.mean[j] =
          is_weight(j) ? setup_.eta_w * forces_.on_w[j] : setup_.eta_bias * forces_.on_bias[j % setup_.K];
    }
    if (!fluctuates_) return step;
    forces_.compute_diffusion(fields_);
    step.covariance_change = Matrix(count_, count_);
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t k = 0; k <= i; ++k) {
        double change = setup_.eta_bias * forces_.diffusion(i, k);
        for (std::size_t j = 0; j < count_; ++j) {
          change += forces_.response(i, j) * covariance_(j, k) + forces_.response(k, j) * covariance_(j, i);
        }
        step.covariance_change(i, k) = setup_.eta_bias * change;
      }
    }
    return step;
  }

  bool derivative(double /*t*/, std::span<const double> unknowns, std::span<double> slope) override {
    for (std::size_t j = 0; j < count_; ++j) mean(j) = unknowns[j];
    if (fluctuates_) covariance_from_coefficients(unknowns.subspan(count_), covariance_);
    for (std::size_t j = 0; j < count_; ++j) {
      if (covariance_(j, j) > runaway_variance) return false;
    }
    StepMoments step = joint_ ? joint_->step_moments(state_, covariance_) : separate_step_moments();
    hold_saturated_biases(step);
    std::copy(step.mean.begin(), step.mean.end(), slope.begin());
    coefficients_from_covariance(step.covariance_change, slope.subspan(count_));
    for (double& rate : slope) rate /= fastest_rate_;
    pull_to_held_biases(slope);
    return true;
  }

  bool knows_jacobian() const override { return !fluctuates_ && held_biases_.empty(); }

  Matrix latest_jacobian() const override {
    Matrix jacobian = forces_.second_layer_response();
    for (std::size_t j = 0; j < count_; ++j) {
      const double rate = (is_weight(j) ? setup_.eta_w : setup_.eta_bias) / fastest_rate_;
      const bool held = is_held(j);
      for (double& entry : jacobian.view()[j]) entry *= held ? 0 : rate;
      if (held) jacobian(j, j) = -1;
    }
    return jacobian;
  }

  static constexpr double runaway_variance = 1e6;

  const Setup& setup_;
  std::size_t count_;
  bool fluctuates_;
  double fastest_rate_;
  Symmetry symmetry_;
  Forces forces_;
  Equilibrium equilibrium_;
  std::unique_ptr<JointClosure> joint_;  ///< For scaling 0 with both w and biases trained.
  OrderParameters state_;
  std::vector<double> held_biases_;  ///< Empty if none are.
  Matrix covariance_;
  Fields fields_;
};

}  // namespace

std::unique_ptr<FastVariables> relaxed_variables(const Setup& setup, StopToken stop) {
  return std::make_unique<RelaxedVariables>(setup, stop);
}

}  // namespace etasweep::online
