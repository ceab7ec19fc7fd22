// Runs a few units of an adaptive study, to say what all of it will cost on this CPU.
#pragma once

#include "sweep/workload.hpp"

namespace etasweep {

struct Rehearsal {
  double points = 0;  ///< These three are expected, and leave out what is stored.
  double runs = 0;
  double core_seconds = 0;
  double most_work = 0;  ///< Points and runs together, should every unit go to its limit.
  double most_core_seconds = 0;
  bool finished = false;  ///< If not, the expectation is projected from how far the units came.
};

/// Takes a few seconds at most, and stores nothing.
Rehearsal rehearse(PendingPlan pending, const Models& models);

}  // namespace etasweep
