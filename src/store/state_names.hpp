// The names of saved states. They tell whose runs a state holds, though only a worker can read it.
#pragma once

#include <string>

#include "store/records.hpp"

namespace etasweep {

/// The file name for one group of runs. It changes with anything that would change their values.
std::string state_name(const Request& request, std::uint32_t first_run, std::uint32_t count);

/// How that name begins, so that names sort by point and then by run.
std::string state_name_start(const StudyHeader& study, const Point& point, std::uint32_t first_run);

}  // namespace etasweep
