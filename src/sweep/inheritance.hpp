// A master that succeeds another does not begin again what the guests already have under way.
#pragma once

#include "sweep/workload.hpp"

namespace etasweep {

/// Reserves those of the workers' inherited tasks that are still wanted, and returns how many they are.
std::size_t adopt_inherited_tasks(Workers& workers, const Workload& workload, Scheduler& scheduler);

}  // namespace etasweep
