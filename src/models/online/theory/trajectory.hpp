// The way that a student takes from its start. Where the fast variables lose their equilibrium, they fall
// into another while R and Q stand still, and the way goes on from there.
#pragma once

#include "models/online/theory/flow.hpp"

namespace etasweep::online {

class Trajectory {
 public:
  /// `start` is the flow's, which must outlive this.
  Trajectory(Flow& flow, std::vector<double> start);

  /// False if it cannot be continued. `wanted` is as for OdeSolver.
  bool step(double wanted);

  /// Steps until α is reached, which may not lie before the latest step.
  std::optional<Observation> at(double alpha);

  double time() const { return solver_->time(); }
  notes::Note why_ended() { return flow_.why_ended(*solver_); }

 private:
  bool change_branch();

  Flow& flow_;
  OdeOptions options_;  ///< Of the present branch.
  std::optional<OdeSolver> solver_;
  std::vector<double> y_;
  int changes_ = 0;
  double leap_ = 0;  ///< The relative distance that the latest change has skipped.
};

}  // namespace etasweep::online
