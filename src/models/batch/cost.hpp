// The time and memory that a point takes.
#pragma once

#include "models/model.hpp"

namespace etasweep::batch {

Cost estimate_cost(const Request& request);

}  // namespace etasweep::batch
