// What a sweep is about to do, in words.
#pragma once

#include <string>
#include <vector>

#include "sweep/workload.hpp"

namespace etasweep {

/// The study's name, size and axes, and what its model has to say of it: whole lines.
std::string introduction(const Study& study);

/// A line on the times that a plan has beyond its job's; empty if it has none.
std::string earlier_times_note(const Plan& plan);

/// "reusing 3 points and 96 runs; computing 1 point and 32 runs".
std::string reuse_line(const Workload& workload);

}  // namespace etasweep
