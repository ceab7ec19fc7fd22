// The state of a long simulation, in a file that only the same build reads. Losing one loses only time.
#pragma once

#include <string>

#include "models/study.hpp"

namespace etasweep {

/// The file name for one group of runs. It changes with anything that would change their values.
std::string state_name(const Request& request, std::uint32_t first_run, std::uint32_t count);

/// Replaces the file as a whole, creating its folder if need be.
void save_state(const std::string& path, Simulation& simulation, Values& values);

/// False, with nothing changed, if the file is missing, damaged or from another build.
bool restore_state(const std::string& path, Simulation& simulation, Values& values);

}  // namespace etasweep
