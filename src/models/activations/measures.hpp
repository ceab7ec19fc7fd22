// What can be told of an activation from its values alone.
#pragma once

#include "models/activations/activation.hpp"

namespace etasweep {

/// With its symmetry, growth, tails and bandwidth filled in.
Activation with_measures(Activation g);

/// Whether two agree to rounding, near 0 and far out.
bool are_the_same(const Activation& g, const Activation& h);

}  // namespace etasweep
