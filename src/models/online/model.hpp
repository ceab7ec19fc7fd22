// On-line backpropagation in two-layer networks (Endres and Riegler, "Adaptive systems on different time
// scales", 1997). setup.hpp defines the learning rule.
#pragma once

#include "models/model.hpp"

namespace etasweep {

const Model& online_model();

}  // namespace etasweep
