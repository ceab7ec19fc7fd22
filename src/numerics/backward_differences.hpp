// The backward differentiation formulas of orders 1 to 5, for stiff systems whose derivative is dear. A step
// takes one or two evaluations, and a Jacobian serves many steps. The history is a table of backward
// differences at one spacing, as in Shampine and Reichelt's ode15s (1997).
#pragma once

#include <array>
#include <optional>

#include "numerics/linear_solver.hpp"
#include "numerics/ode_system.hpp"

namespace etasweep {

/// A tolerance bounds the error of each y_i over 1 + |y_i|, in the root mean square.
class BackwardDifferences {
 public:
  using Vector = std::vector<double>;

  static constexpr std::size_t highest_order = 5;
  static constexpr std::size_t longest_history = highest_order + 2;

  /// `history` is the solution now and at earlier times `spacing` apart. The order is its size less two.
  BackwardDifferences(std::vector<Vector> history, double spacing);

  /// The step that the history allows.
  double first_step(double tolerance) const;

  /// Leaves the solution at t + h in `y`, and returns its error in units of the tolerance. That is NaN if the
  /// system is not defined there, and infinite if Newton's method does not converge. Otherwise the system's
  /// latest evaluation was within the tolerance of y.
  double attempt(OdeSystem& system, double t, double h, double tolerance, Vector& y);

  /// Adds the latest attempt to the history.
  void commit();

  /// Chooses the order and the size of the step that follows `commit`.
  double next_step(double tolerance);

  /// At a time relative to the end of the history, within its latest step.
  void interpolate(double offset, Vector& y) const;

  std::size_t order() const { return order_; }

 private:
  enum class Outcome { converged, too_slow, undefined };

  double norm(const Vector& change) const;
  double growth_at(std::size_t order, double tolerance) const;
  void add_increment(double offset, Vector& y) const;
  void change_spacing(double spacing);
  Outcome correct(OdeSystem& system, double t, double tolerance, Vector& y);

  std::array<Vector, highest_order + 3> differences_;  ///< Entry k is ∇ᵏy, up to k = order + 2.
  std::size_t order_;
  double spacing_;
  std::size_t equal_steps_ = 0;  ///< At this order and spacing.

  Matrix jacobian_;
  Features features_ = Features::relative;  ///< The other kind is tried whenever a fresh Jacobian fails.
  std::size_t jacobian_age_ = 0;        ///< In steps, and in iterations that a fresh one would have saved.
  std::optional<LinearSolver> solver_;  ///< Of Newton's method, at this order and spacing.
  double contraction_ = 1;              ///< Of one of its iterations, as far as that is known.
  Vector correction_, memory_, slope_;
};

}  // namespace etasweep
