// When an ensemble is large enough.
#pragma once

#include <span>

#include "strategy/goal.hpp"

namespace etasweep::strategy {

/// With fewer runs, an error that is small by chance would end too many ensembles.
inline constexpr std::uint32_t first_precision_runs = 64;

/// The largest standard error among one quantity's cells, in units of the tolerance. Cells that no run can
/// mend, being NaN or infinite, do not count.
double excess_error(std::span<const Reading> cells, Tolerance tolerance);

/// The next power of two, but at most `most`.
std::uint32_t doubled_runs(std::uint32_t runs, std::uint32_t most);

}  // namespace etasweep::strategy
