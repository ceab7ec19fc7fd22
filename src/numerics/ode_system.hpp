// A system of ordinary differential equations, as its solvers see it.
#pragma once

#include "numerics/matrix.hpp"

namespace etasweep {

class OdeSystem {
 public:
  virtual ~OdeSystem() = default;

  /// False where the derivative is not defined.
  virtual bool derivative(double t, std::span<const double> y, std::span<double> slope) = 0;

  /// Whether `latest_jacobian` gives ∂slope/∂y at the point of the latest `derivative`.
  virtual bool knows_jacobian() const { return false; }
  virtual Matrix latest_jacobian() const { return {}; }

  /// The point of the latest `derivative` is about to join the solution. A system that follows a branch of
  /// hidden variables moves on to it, or returns false if the branch has ended before it.
  virtual bool accept() { return true; }

  /// What roots and their Jacobians are taken of. A system that holds its solutions within an edge has a kink
  /// there, and this one goes on smoothly instead. Its latest point is the one that `accept` takes.
  virtual OdeSystem& continued() { return *this; }

  /// The relative error of the latest derivative, where that can be above the tolerance.
  virtual double noise() const { return 0; }

  /// How much of a step from `t` is free of jumps in the system's own dependence on time. A jump itself is
  /// crossed by a step of least_span, whose error is not looked at.
  virtual double smooth_span(double /*t*/, double wanted) { return wanted; }
  static double least_span(double t) { return 1e-13 * (1 + t); }
};

/// Whether a system changes over distances in proportion to a large y, or over distances of about 1 even
/// there.
enum class Features { relative, absolute };

enum class Differences { one_sided, central };

/// ∂slope/∂y. Unless the system knows it, it takes one-sided differences, or central ones if `slope`, the
/// derivative at y, is empty. An entry is NaN where the derivative is not defined.
Matrix jacobian_of(OdeSystem& system, double t, std::span<const double> y, std::span<const double> slope = {},
                   Features features = Features::relative);

/// Its column j, by differences.
std::vector<double> jacobian_column(OdeSystem& system, double t, std::span<const double> y, std::size_t j,
                                    std::span<const double> slope, Features features = Features::relative);

}  // namespace etasweep
