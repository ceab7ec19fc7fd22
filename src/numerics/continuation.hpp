// How far a stable resting point of a flow lasts as a positive parameter rises.
#pragma once

#include <functional>

#include "core/stop.hpp"
#include "numerics/ode_system.hpp"

namespace etasweep {

struct FlowFamily {
  OdeSystem& flow;  ///< Its rates should be at most of order 1, and it must not depend on t.
  std::function<void(double)> set_parameter;
  StopToken stop;

  /// If the flow is the symmetric part of a wider one: the Jacobian of that at x, which decides on stability.
  std::function<Matrix(std::span<const double> x, Differences)> wider_jacobian;

  /// It is told of the stable roots on the way, and of about where they turn unstable.
  std::function<void(double parameter, std::span<const double> x)> visit;
};

/// The parameter at which the stable root `x` at `from` turns unstable, folds, leaves for infinity or reaches
/// the edge of the flow's domain; infinite if it lasts beyond `to`, or grows without a limit to the
/// parameter. A root that merges with another stable one lasts as long as that, for up to three mergers. The
/// error is about 10⁻⁷, or up to 10⁻² for a limit at infinity or a mode that is nearly neutral.
double end_of_stability(const FlowFamily& family, const std::vector<double>& x, double from, double to);

}  // namespace etasweep
