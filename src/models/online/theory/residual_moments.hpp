// The joint moments of the student's activations g_i and the residual r = label − w·g of a given second
// layer. In a Monomial, variables 0 to K − 1 are the g_i and variable K is r.
#pragma once

#include "models/online/theory/forces.hpp"

namespace etasweep::online {

/// All monomials of one degree in the first `variables` variables.
std::vector<Monomial> monomials(std::size_t variables, unsigned degree);

/// The variables of a monomial, each as often as its exponent.
std::vector<std::size_t> variables_of(Monomial monomial);

/// The moments of each even degree up to `degree` in which r has at most half of the degree. Those of degree
/// 2 are closed forms, and but for tanh so are those of degree 4; the others come from field_quadrature.
std::map<Monomial, double> residual_moments(const Setup& setup, const OrderParameters& state, unsigned degree,
                                            StopToken stop);

}  // namespace etasweep::online
