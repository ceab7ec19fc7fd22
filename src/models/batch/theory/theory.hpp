// The theory columns of every measure.
#pragma once

#include "models/model.hpp"

namespace etasweep::batch {

void compute_theory(const Request& request, Values& theory, StopToken stop);

}  // namespace etasweep::batch
