// Measures a small sample of a workload, to say what all of it will cost on this CPU.
#pragma once

#include "sweep/workload.hpp"

namespace etasweep {

struct Estimate {
  std::vector<double> core_seconds;  ///< By plan.
  std::vector<bool> is_lower_bound;  ///< Likewise: a task outlasted the pilot, and nothing says by how much.
  double longest_task_seconds = 0;   ///< Of what cannot be shared out.
  double tasks = 0;                  ///< That could run side by side.
  bool measured = true;              ///< False if part of it rests on the model's own figures alone.
};

/// Takes a few seconds at most, and stores nothing.
Estimate run_pilot(Workload& workload, const Models& models);

}  // namespace etasweep
