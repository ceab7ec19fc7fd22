// The runs of the mlp model, which hold every weight.
#pragma once

#include "models/training/run.hpp"

namespace etasweep::mlp {

std::unique_ptr<Simulation> make_simulation(const Request& request, std::uint32_t first_run,
                                            std::uint32_t count, double slice = training::usual_slice);

}  // namespace etasweep::mlp
