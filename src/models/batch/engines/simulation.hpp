// A group of runs, one after another.
#pragma once

#include "models/model.hpp"

namespace etasweep::batch {

/// `slice` is the work of one call of Simulation::advance, in estimated nanoseconds.
std::unique_ptr<Simulation> make_simulation(const Request& request, std::uint32_t first_run,
                                            std::uint32_t count, double slice = 3e7);

}  // namespace etasweep::batch
