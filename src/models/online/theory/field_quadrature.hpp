// Deterministic quadrature over all K + M fields, for products of too many activations to have a closed form.
#pragma once

#include "models/online/theory/forces.hpp"

namespace etasweep::online {

/// The averages of monomials as in residual_moments.hpp, with powers of up to 8 of a g_i and 4 of r, for
/// K + M ≤ 6. The grid is coarser for more fields: docs/online.md gives its accuracy.
std::vector<double> field_quadrature(const Setup& setup, const OrderParameters& state,
                                     std::span<const Monomial> wanted, StopToken stop);

}  // namespace etasweep::online
