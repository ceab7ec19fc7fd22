// An activation from a formula in x: its kinks are found, and it is replaced by polynomial pieces.
#pragma once

#include "models/activations/activation.hpp"

namespace etasweep {

/// With its name, kernel and kinks only. The pieces are within about 2·10⁻¹³ of the formula, relative to its
/// size. Throws InputError with the end of a sentence about the formula.
Activation tabulated_activation(const std::string& formula);

}  // namespace etasweep
