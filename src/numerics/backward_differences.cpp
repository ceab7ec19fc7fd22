// The formula of order k is Σ_{j ≤ k} ∇ʲy/j = h f(y) at the new time. With y the extrapolated history plus a
// correction d, and H_j = 1 + 1/2 + ... + 1/j, that is
//
//     d = (h f(y) − Σ_{j ≤ k} H_j ∇ʲy)/H_k
//
// in the old differences. The new ∇ᵏ⁺¹y is d, and the error d/(k + 1).
#include "numerics/backward_differences.hpp"

#include <algorithm>
#include <cmath>

#include "core/parameter.hpp"

namespace etasweep {
namespace {

constexpr std::array<double, 6> harmonic = {0, 1, 3.0 / 2, 11.0 / 6, 25.0 / 12, 137.0 / 60};

constexpr int most_iterations = 4;

/// What Newton's method may leave, in units of the tolerance.
constexpr double newton_share = 0.1;

/// Replaces values at falling times by their backward differences.
void take_differences(std::span<std::vector<double>> values) {
  for (std::size_t k = 1; k < values.size(); ++k) {
    for (std::size_t j = values.size() - 1; j >= k; --j)
      std::ranges::transform(values[j - 1], values[j], values[j].begin(), std::minus<>());
  }
}

}  // namespace

BackwardDifferences::BackwardDifferences(std::vector<Vector> history, double spacing)
    : order_(history.size() - 2), spacing_(spacing), slope_(history[0].size()) {
  differences_.fill(slope_);
  take_differences(history);
  std::ranges::move(history, differences_.begin());
}

double BackwardDifferences::norm(const Vector& change) const {
  double sum = 0;
  for (std::size_t i = 0; i < change.size(); ++i) {
    const double scaled = change[i] / (1 + std::abs(differences_[0][i]));
    sum += scaled * scaled;
  }
  return std::sqrt(sum / static_cast<double>(change.size()));
}

/// The factor on the spacing at which a formula would have a quarter of the error that it may have.
double BackwardDifferences::growth_at(std::size_t order, double tolerance) const {
  const auto terms = static_cast<double>(order + 1);
  return std::pow(4 * norm(differences_[order + 1]) / (terms * tolerance), -1 / terms);
}

double BackwardDifferences::first_step(double tolerance) const {
  return spacing_ * growth_at(order_, tolerance);
}

double BackwardDifferences::next_step(double tolerance) {
  if (equal_steps_ <= order_) return spacing_;
  std::size_t best = order_;
  double growth = growth_at(order_, tolerance);
  for (const std::size_t other : {order_ - 1, order_ + 1}) {
    const double offered = other == 0 || other > highest_order ? 0 : growth_at(other, tolerance);
    if (offered > 1.05 * growth) std::tie(best, growth) = std::pair(other, offered);
  }
  // Near a fixed point it is the remaining distance that matters, so a step is to take only a part of that.
  if (const double motion = norm(differences_[1]); motion > std::max(1e-4 * tolerance, 1e-15))
    growth = std::min(growth, std::max(1.0, 0.3 * motion / norm(differences_[2])));
  if (best == order_ && growth > 0.9 && growth < 1.1) return spacing_;
  order_ = best;
  equal_steps_ = 0;
  solver_.reset();
  return std::min(spacing_ * std::min(growth, 10.0), 1e300);
}

void BackwardDifferences::add_increment(double offset, Vector& y) const {
  double weight = 1;
  for (std::size_t k = 1; k <= order_; ++k) {
    weight *= (offset / spacing_ + static_cast<double>(k - 1)) / static_cast<double>(k);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += weight * differences_[k][i];
  }
}

void BackwardDifferences::interpolate(double offset, Vector& y) const {
  y = differences_[0];
  add_increment(offset, y);
}

void BackwardDifferences::change_spacing(double spacing) {
  std::vector<Vector> increments(order_ + 1, Vector(slope_.size()));
  for (std::size_t j = 1; j <= order_; ++j) add_increment(-static_cast<double>(j) * spacing, increments[j]);
  take_differences(increments);
  std::move(increments.begin() + 1, increments.end(), differences_.begin() + 1);
  spacing_ = spacing;
  equal_steps_ = 0;
  solver_.reset();
}

BackwardDifferences::Outcome BackwardDifferences::correct(OdeSystem& system, double t, double tolerance,
                                                          Vector& y) {
  const double gain = spacing_ / harmonic[order_];
  interpolate(spacing_, y);
  correction_.assign(y.size(), 0);
  double earlier = 0;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    if (!system.derivative(t, y, slope_)) return Outcome::undefined;
    const bool takes_jacobian = jacobian_.rows() == 0;
    if (takes_jacobian) {
      jacobian_ = jacobian_of(system, t, y, slope_, features_);
      jacobian_age_ = 0;
      contraction_ = 1;
      solver_.reset();
    }
    if (!solver_) {
      Matrix matrix = jacobian_;
      for (double& entry : matrix.values()) entry *= -gain;
      for (std::size_t i = 0; i < y.size(); ++i) matrix(i, i) += 1;
      solver_.emplace(std::move(matrix));
    }
    Vector& change = slope_;
    for (std::size_t i = 0; i < y.size(); ++i) change[i] = gain * slope_[i] - memory_[i] - correction_[i];
    solver_->solve(change);
    const double size = norm(change) / tolerance;
    if (!std::isfinite(size)) return Outcome::undefined;
    for (std::size_t i = 0; i < y.size(); ++i) {
      y[i] += change[i];
      correction_[i] += change[i];
    }
    if (iteration > 0) contraction_ = std::max(0.2 * contraction_, size / (earlier + 1e-3));
    if (!takes_jacobian && size * std::min(contraction_, 1.0) <= newton_share) {
      jacobian_age_ += 1 + static_cast<std::size_t>(std::max(2 * iteration - 2, 0));
      return Outcome::converged;
    }
    if (iteration > 0 && size > earlier) break;
    earlier = size;
  }
  return Outcome::too_slow;
}

double BackwardDifferences::attempt(OdeSystem& system, double t, double h, double tolerance, Vector& y) {
  if (h != spacing_) change_spacing(h);
  memory_.assign(y.size(), 0);
  for (std::size_t k = 1; k <= order_; ++k) {
    for (std::size_t i = 0; i < y.size(); ++i)
      memory_[i] += harmonic[k] / harmonic[order_] * differences_[k][i];
  }
  contraction_ *= 1.5;  // The Jacobian grows stale.
  if (jacobian_age_ > 30 + 2 * y.size()) jacobian_ = {};
  const bool is_fresh = jacobian_.rows() == 0 || jacobian_age_ == 0;
  Outcome outcome = correct(system, t + h, tolerance, y);
  if (outcome == Outcome::too_slow && !is_fresh) {
    jacobian_ = {};
    outcome = correct(system, t + h, tolerance, y);
  }
  if (outcome == Outcome::converged) return norm(correction_) / (static_cast<double>(order_ + 1) * tolerance);
  if (outcome == Outcome::too_slow) {
    features_ = features_ == Features::relative ? Features::absolute : Features::relative;
    return infinity;
  }
  if (!std::ranges::all_of(jacobian_.values(), [](double entry) { return std::isfinite(entry); }))
    jacobian_ = {};
  return not_a_number;
}

void BackwardDifferences::commit() {
  std::ranges::transform(correction_, differences_[order_ + 1], differences_[order_ + 2].begin(),
                         std::minus<>());
  differences_[order_ + 1] = correction_;
  for (std::size_t k = order_ + 1; k-- > 0;)
    std::ranges::transform(differences_[k], differences_[k + 1], differences_[k].begin(), std::plus<>());
  ++equal_steps_;
}

}  // namespace etasweep
