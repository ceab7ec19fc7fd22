// A network of any width and depth, trained by mini-batches. docs/mlp.md defines it.
#pragma once

#include "models/model.hpp"

namespace etasweep {

const Model& mlp_model();

}  // namespace etasweep
