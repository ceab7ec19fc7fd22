// A grid to a study's points.
#pragma once

#include "job/parameters.hpp"

namespace etasweep::job {

/// Fills in the study's times, points, runs and engines from a complete grid, and has the model check each
/// point. A problem that many points share is reported once.
void expand_points(const Node& root, const Grid& grid, std::size_t most_points, Study& study,
                   Problems& problems);

}  // namespace etasweep::job
