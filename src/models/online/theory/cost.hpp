// Estimates of the theory's CPU time, for the scheduler and for the solver's bound on its work.
#pragma once

#include "models/online/theory/symmetry.hpp"

namespace etasweep::online {

/// About how long one evaluation of the flow takes.
double seconds_per_derivative(const Setup& setup, const Symmetry& symmetry);

}  // namespace etasweep::online
