// Simulation of the on-line model. A measure (measures.hpp) drives an engine (students.hpp) and reads it out.
// Nothing here knows the theory.
#pragma once

#include <memory>

#include "models/model.hpp"

namespace etasweep::online {

/// See Model::simulate.
std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run, std::uint32_t count);

/// The cost of the runs alone: `theory_seconds` is 0.
Cost simulation_cost(const Request& request);

}  // namespace etasweep::online
