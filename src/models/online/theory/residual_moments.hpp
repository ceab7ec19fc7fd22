// The joint moments of the student's activations g_i and the residual r = label − w·g of a given second
// layer. In a Monomial, variables 0 to K − 1 are the g_i and variable K is r.
#pragma once

#include "models/online/theory/forces.hpp"

namespace etasweep::online {

/// The moments of each even degree up to `degree` in which r has at most half of the degree. Those of degree
/// 2 are closed forms, and but for tanh so are those of degree 4; the others come from field_quadrature.
std::map<Monomial, double> residual_moments(const Setup& setup, const OrderParameters& state, unsigned degree,
                                            StopToken stop);

}  // namespace etasweep::online
