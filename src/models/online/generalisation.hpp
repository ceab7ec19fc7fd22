// The generalisation error of a student, from its order parameters.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// eg is a difference of averages of order 1, so for weights of order 1 it is rounding below about this.
inline constexpr double eg_floor = 1e-16;

/// eg = ⟨(τ − σ)²⟩/2 against the noiseless teacher, for Gaussian fields and any pair of activations. It is
/// never negative (rounding below 0 gives 0), and not finite if an order parameter is not.
double generalisation_error(const Setup& setup, const OrderParameters& state);

}  // namespace etasweep::online
