// The theory of each measure.
#pragma once

#include "models/sgd/setup.hpp"

namespace etasweep::sgd {

void curve_theory(const Request& request, const Setup& setup, Values& theory, StopToken stop);

/// For stability and critical.
void stability_theory(const Request& request, const Setup& setup, Values& theory, StopToken stop);

}  // namespace etasweep::sgd
