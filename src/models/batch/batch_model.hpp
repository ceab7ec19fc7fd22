// Batch gradient descent in the linear perceptron (Boes and Opper). docs/batch.md has the mathematics.
#pragma once

#include "models/model.hpp"

namespace etasweep {

const Model& batch_model();

}  // namespace etasweep
