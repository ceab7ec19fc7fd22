// The state of a long simulation, in a file that only the same build reads. Losing one loses only time.
#pragma once

#include <string>

#include "models/study.hpp"

namespace etasweep {

/// Replaces the file as a whole, creating its folder if need be.
void save_state(const std::string& path, Simulation& simulation, Values& values);

/// False, with nothing changed, if the file is missing, damaged or from another build.
bool restore_state(const std::string& path, Simulation& simulation, Values& values);

}  // namespace etasweep
