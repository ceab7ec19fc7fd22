// The resting point of a flow dx/dt = F(x), found by following the flow and kept track of as F changes.
#pragma once

#include "numerics/ode.hpp"

namespace etasweep {

class Equilibrium {
 public:
  /// The flow's rates should be at most of order 1. It must not depend on t, and must outlive this.
  Equilibrium(OdeSystem& flow, StopToken stop, std::uint64_t max_evaluations = 50'000)
      : flow_(flow), stop_(stop), max_evaluations_(max_evaluations) {}

  enum class Outcome { stable, unstable, none };

  /// Follows the flow from `start` to its end, which is unstable only if the start lies on a set, such as one
  /// of symmetric states, that the flow does not leave. If there is no end, point() is as far as it came.
  Outcome find(std::vector<double> start);

  /// Solves F = 0 anew after F has changed, near the point that was last kept. False if there is no such
  /// root. On success, the flow's latest evaluation was at point().
  bool follow();

  /// Makes point() the one that `follow` starts from, unless it is unstable.
  bool keep();

  const std::vector<double>& point() const { return x_; }

 private:
  bool solve(const std::vector<double>& guess, Matrix jacobian, double reach);

  OdeSystem& flow_;
  StopToken stop_;
  std::uint64_t max_evaluations_;
  std::vector<double> x_;
  std::vector<double> residual_;
  std::vector<double> kept_x_;
  Matrix kept_jacobian_;
};

}  // namespace etasweep
