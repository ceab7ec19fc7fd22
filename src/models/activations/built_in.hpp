// The activations that have names.
#pragma once

#include "models/activations/activation.hpp"

namespace etasweep {

/// With their names, kernels and kinks only. The list is only ever appended to.
std::vector<Activation> built_in_activations();

}  // namespace etasweep
