// One vector or matrix under `network`.
#pragma once

#include "job/vars.hpp"
#include "models/network_text.hpp"

namespace etasweep::job {

/// A formula without names becomes its number.
WrittenArray read_array(const Node& node, const Parameter& parameter, const FormulaReader& formulas,
                        Problems& problems);

/// What is wrong with the entries that a point's formulas give.
std::vector<Problem> check_own_arrays(const Point& point);

}  // namespace etasweep::job
