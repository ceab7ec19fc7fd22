// Adaptive studies in words: what they look for, what that may cost, and how far they have come.
#pragma once

#include <string>

#include "store/summary.hpp"
#include "sweep/rehearsal.hpp"

namespace etasweep {

/// What a study's rows are: "3 searches", or "12 points".
std::string counted_units(const Study& study);

/// Indented lines; none for a plain grid.
std::string describe_adaptation(const Study& study);

std::string describe_rehearsal(const Rehearsal& rehearsal);

/// A line on how the searches of each study ended, and on points that did not reach their precision.
std::string conclusions(const Workload& workload);

/// Indented lines with the count of each outcome, and the searches that have not found their answer.
std::string describe_searches(const StudySummary& study);

}  // namespace etasweep
