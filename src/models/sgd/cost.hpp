// What a point of the sgd model costs. A file's rows are left out of the memory, since all workers share
// them.
#pragma once

#include "models/sgd/setup.hpp"

namespace etasweep::sgd {

Cost estimate_cost(const Request& request);

double step_nanoseconds(const Setup& setup, Engine engine);
double run_memory_bytes(const Setup& setup);

}  // namespace etasweep::sgd
