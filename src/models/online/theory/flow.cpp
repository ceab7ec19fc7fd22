#include "models/online/theory/flow.hpp"

#include <algorithm>
#include <cmath>

#include "models/online/check.hpp"
#include "models/online/generalisation.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {
namespace {

/// The averages of relu are noisy on the very edge of the possible overlaps, so the flow keeps this far
/// inside.
constexpr double repair_margin = 1e-12;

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
      repair_(setup.T),
      repairs_(setup.form(0).has_kink()),
      state_(setup.start),
      fields_(joint_fields(setup, state_)),
      forces_(setup, stop) {
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t n = 0; n < setup.M; ++n) coordinates_.push_back({Coordinate::Kind::R, i, n});
    for (std::size_t k = 0; k <= i; ++k) coordinates_.push_back({Coordinate::Kind::Q, i, k});
    if (setup.scaling == 1 && setup.trains_w()) coordinates_.push_back({Coordinate::Kind::w, i});
    if (setup.scaling == 1 && setup.trains_bias()) coordinates_.push_back({Coordinate::Kind::bias, i});
  }
  sources_ = coordinates_;
  if (setup.has_fast_variables()) {
    fast_ = has_linear_moments(setup) ? fluctuating_weights(setup, stop) : relaxed_variables(setup, stop);
  }
}

void Flow::preserve_symmetry() {
  if (fast_ && setup_.trains_bias()) return;  // Fast biases may break it by themselves.
  const OrderParameters& start = setup_.start;
  const auto first_like = [&](std::size_t unit, std::size_t from) {
    while (!are_interchangeable(start, from, unit)) ++from;
    return from;
  };
  for (auto& [kind, unit, other] : sources_) {
    const bool are_apart = kind == Coordinate::Kind::Q && start.Q(unit, other) != start.Q(unit, unit);
    unit = first_like(unit, 0);
    if (kind != Coordinate::Kind::Q) continue;
    const std::size_t like_other = first_like(other, 0);
    other = are_apart && like_other == unit ? first_like(unit, unit + 1) : like_other;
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

void Flow::load(std::span<const double> y, double margin) {
  order_parameters(y);
  if (!repairs_) return;
  const Matrix addition = repair_(state_, margin);
  for (std::size_t j = 0; j < addition.values().size(); ++j) state_.Q.values()[j] += addition.values()[j];
}

// Beyond the edge of the possible overlaps a sigmoid's formulas go on smoothly, so it needs no repair until
// the solution strays from that edge.
bool Flow::accept() {
  repairs_ = repairs_ || !is_semidefinite(joint_fields(setup_, state_).covariance);
  return !fast_ || fast_->keep();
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
  load(y, repair_margin);
  if (fast_ && !fast_->settle(state_)) return false;
  const Forces& forces = fast_ ? fast_->forces() : slow_forces();
  const double eta = setup_.eta_at(alpha);
  for (std::size_t j = 0; j < y.size(); ++j) {
    const auto [kind, i, k] = sources_[j];
    switch (kind) {
      case Coordinate::Kind::R:
        slope[j] = eta * (forces.pull(i, setup_.K + k) - setup_.weight_decay * y[j]);
        break;
      case Coordinate::Kind::Q:
        slope[j] = eta * (forces.pull(i, k) + forces.pull(k, i) - 2 * setup_.weight_decay * y[j] +
                          eta * forces.diffusion(i, k));
        if (repairs_) slope[j] += eta * (state_.Q(coordinates_[j].unit, coordinates_[j].other) - y[j]);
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
  load(y, 0);
  if (!fast_) return Observation{.mean = state_, .eg = generalisation_error(setup_, state_)};
  if (!fast_->settle(state_)) return std::nullopt;
  return fast_->observe();
}

OdeOptions Flow::options() const {
  const bool has_kink = setup_.form(0).has_kink() || setup_.form(setup_.K).has_kink();
  const bool costly = seconds_per_derivative(setup_) > 1e-3;
  // Where relu units merge, vanish or reach the teacher, their averages are not smooth and carry noise of up
  // to 1e-11.
  double tolerance = costly || has_kink ? 1e-10 : 1e-12;
  if (uses_quadrature(setup_) && setup_.K + setup_.M > 2) tolerance = has_kink ? 1e-7 : 1e-9;
  return {.tolerance = tolerance,
          .resting_tolerance = tolerance / (has_kink ? 5 : 100),
          .loosest_tolerance = has_kink ? 5e-9 : 0,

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
  const double slow = 2e-7 + averages * (sigmoid ? (biased ? 1.2e-7 : 4e-9) : (biased ? 6e-6 : 1e-6));
  if (!setup.has_fast_variables()) return slow;
  if (setup.scaling > 0) return slow + 1e-5 * K;
  if (!setup.trains_w()) return 8 * slow + 1e-5;
  if (setup.trains_bias()) return 4e-4 * averages;
  const double closed = K * K * fields * fields * (biased ? 5e-6 : 2e-6);
  return slow + closed + (uses_quadrature(setup) ? 1e-4 * std::pow(3.5, fields - 2) : 0);
}

}  // namespace etasweep::online
