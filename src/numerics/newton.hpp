// Roots of a flow dx/dt = F(x), by Newton's method: with Broyden's updates, unless the flow knows its
// Jacobian.
#pragma once

#include "core/stop.hpp"
#include "numerics/ode_system.hpp"

namespace etasweep {

/// A neutral direction shows as a rate up to this, which is the error of a Jacobian from differences.
double neutral_rate(const Matrix& jacobian);

/// Moves x to a root within the relative distance `reach`, given about the Jacobian there. On success, the
/// flow's latest evaluation was at x, and gave `residual`.
bool find_root(OdeSystem& flow, std::vector<double>& x, std::vector<double>& residual, Matrix jacobian,
               double reach, StopToken stop);

}  // namespace etasweep
