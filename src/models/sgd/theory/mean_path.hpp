// The mean of the weights, which follows full-batch descent.
#pragma once

#include <vector>

#include "core/stop.hpp"
#include "models/sgd/theory/linear_step.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::sgd {

class MeanPath {
 public:
  /// `schedule` outlives this.
  MeanPath(const LinearStep& step, double eta, const training::Schedule& schedule,
           std::vector<double> eigenvalues);

  /// For each eigenvalue, the mean weight over the mode's part of X^T y / P. Times must not fall.
  std::vector<double> responses_at(double t, StopToken stop);

 private:
  void take_step();

  LinearStep step_;
  double eta_;
  const training::Schedule& schedule_;
  std::vector<double> eigenvalues_;
  std::vector<double> responses_;  // Under a schedule, at time_.
  std::vector<double> velocities_;
  double time_ = 0;
};

}  // namespace etasweep::sgd
