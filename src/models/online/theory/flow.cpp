#include "models/online/theory/flow.hpp"

#include <algorithm>
#include <cmath>

#include "models/online/check.hpp"
#include "models/online/generalisation.hpp"

namespace etasweep::online {
namespace {

double& entry_at(OrderParameters& state, const Coordinate& at) {
  if (at.kind == Coordinate::Kind::R) return state.R(at.unit, at.other);
  if (at.kind == Coordinate::Kind::Q) return state.Q(at.unit, at.other);
  return at.kind == Coordinate::Kind::w ? state.w[at.unit] : state.bias[at.unit];
}

bool has_linear_moments(const Setup& setup) {
  return setup.scaling == 0 && setup.trains_w() && !setup.trains_bias();
}

bool uses_quadrature(const Setup& setup) {
  if (!has_linear_moments(setup)) return false;
  return setup.form(0).is_mixture() || setup.form(setup.K).is_mixture() ||
         (setup.closure != Closure::gaussian && exact_closure_obstacle(setup).empty());
}

}  // namespace

Flow::Flow(const Setup& setup, StopToken stop)
    : setup_(setup),
      stop_(stop),
      state_(setup.start),
      fields_(joint_fields(setup, state_)),
      forces_(setup, stop) {
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t n = 0; n < setup.M; ++n) coordinates_.push_back({Coordinate::Kind::R, i, n});
    for (std::size_t k = 0; k <= i; ++k) coordinates_.push_back({Coordinate::Kind::Q, i, k});
    if (setup.scaling == 1 && setup.trains_w()) coordinates_.push_back({Coordinate::Kind::w, i});
    if (setup.scaling == 1 && setup.trains_bias()) coordinates_.push_back({Coordinate::Kind::bias, i});
  }
  if (setup.has_fast_variables()) {
    fast_ = has_linear_moments(setup) ? fluctuating_weights(setup, stop) : relaxed_variables(setup, stop);
  }
}

std::optional<std::vector<double>> Flow::start() {
  if (fast_ && !fast_->start(setup_.start)) return std::nullopt;
  return coordinates_of(setup_.start);
}

std::vector<double> Flow::coordinates_of(OrderParameters state) const {
  std::vector<double> y;
  y.reserve(coordinates_.size());
  for (const Coordinate& at : coordinates_) y.push_back(entry_at(state, at));
  return y;
}

const OrderParameters& Flow::order_parameters(std::span<const double> y) {
  for (std::size_t j = 0; j < y.size(); ++j) {
    const Coordinate& at = coordinates_[j];
    entry_at(state_, at) = y[j];
    if (at.kind == Coordinate::Kind::Q) state_.Q(at.other, at.unit) = y[j];
  }
  return state_;
}

const Forces& Flow::slow_forces() {
  set_student(fields_, state_);
  forces_.set_weights(state_.w);
  forces_.compute_drift(fields_);
  forces_.compute_diffusion(fields_);
  forces_.compute_pull(fields_.covariance);
  return forces_;
}

bool Flow::derivative(double alpha, std::span<const double> y, std::span<double> slope) {
  order_parameters(y);
  if (fast_ && !fast_->settle(state_)) return false;
  const Forces& forces = fast_ ? fast_->forces() : slow_forces();
  const double eta = setup_.eta_at(alpha);
  for (std::size_t j = 0; j < y.size(); ++j) {
    const auto [kind, i, k] = coordinates_[j];
    switch (kind) {
      case Coordinate::Kind::R:
        slope[j] = eta * (forces.pull(i, setup_.K + k) - setup_.weight_decay * y[j]);
        break;
      case Coordinate::Kind::Q:
        slope[j] = eta * (forces.pull(i, k) + forces.pull(k, i) - 2 * setup_.weight_decay * y[j] +
                          eta * forces.diffusion(i, k));
        break;
      case Coordinate::Kind::w:
        slope[j] = setup_.eta_w * forces.on_w[i];
        break;
      case Coordinate::Kind::bias:
        slope[j] = setup_.eta_bias * forces.on_bias[i];
        break;
    }
  }
  return true;
}

std::optional<Observation> Flow::observe(std::span<const double> y) {
  order_parameters(y);
  if (!fast_) return Observation{.mean = state_, .eg = generalisation_error(setup_, state_)};
  if (!fast_->settle(state_)) return std::nullopt;
  return fast_->observe();
}

OdeOptions Flow::options() const {
  const bool has_kink = setup_.form(0).has_kink() || setup_.form(setup_.K).has_kink();
  const bool costly = seconds_per_derivative(setup_) > 1e-3;
  double tolerance = costly ? 1e-10 : 1e-12;
  if (uses_quadrature(setup_) && setup_.K + setup_.M > 2) tolerance = has_kink ? 1e-7 : 1e-9;
  return {.tolerance = tolerance,
          .resting_tolerance = tolerance / (has_kink ? 4 : 100),
          // gaussian_average keeps kinked fields slightly apart, which feeds the zero modes of the teacher.
          .spurious_speed = has_kink && setup_.eta_decay == 0 ? 1e-13 * setup_.eta * (1 + setup_.eta) : 0,
          .max_evaluations =
              static_cast<std::uint64_t>(std::clamp(60 / seconds_per_derivative(setup_), 3e4, 5e6)),
          .stop = stop_};
}

double seconds_per_derivative(const Setup& setup) {
  const auto K = static_cast<double>(setup.K);
  const auto fields = static_cast<double>(setup.K + setup.M);
  const auto student_terms = static_cast<double>(setup.form(0).value.size());
  const auto terms = K * student_terms + static_cast<double>(setup.M * setup.form(setup.K).value.size());
  const double averages = K * student_terms * (K * student_terms + 1) * terms * (terms + 1) / 4;
  const bool biased = setup.trains_bias() || setup.phi.front() != 0 || setup.start.bias.front() != 0;
  const bool sigmoid = setup.form(0).is_sigmoid() && setup.form(setup.K).is_sigmoid();
  const double slow = 2e-7 + averages * (sigmoid ? 2e-8 : 1e-6) * (biased ? 6 : 1);
  if (!setup.has_fast_variables()) return slow;
  if (setup.scaling > 0) return slow + 1e-5 * K;
  if (!setup.trains_w()) return 8 * slow + 1e-5;
  if (setup.trains_bias()) return 4e-4 * averages;
  const double closed = K * K * fields * fields * (biased ? 5e-6 : 2e-6);
  return slow + closed + (uses_quadrature(setup) ? 1e-4 * std::pow(3.5, fields - 2) : 0);
}

}  // namespace etasweep::online
