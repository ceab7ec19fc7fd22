// Mini-batch training of least squares. docs/sgd.md has the mathematics.
#pragma once

#include "models/model.hpp"

namespace etasweep {

const Model& sgd_model();

}  // namespace etasweep
