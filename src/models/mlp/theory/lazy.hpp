// The theory of the mlp model: under lazy scaling, an infinitely wide network trains as a linear model does.
#pragma once

#include "models/mlp/setup.hpp"

namespace etasweep::mlp {

/// What it leaves NaN gets a note.
void lazy_theory(const Request& request, const Setup& setup, Values& theory, StopToken stop);

Cost theory_cost(const Request& request, const Setup& setup);

}  // namespace etasweep::mlp
