// Gauss-Legendre quadrature on panels. The caller chooses the panels, since it knows where its integrand is
// steep.
#pragma once

#include <array>
#include <cstddef>

namespace etasweep {

inline constexpr std::size_t panel_points = 20;

struct QuadratureNode {
  double x = 0;
  double weight = 0;
};

/// The rising nodes on [from, to]. The rule is exact for polynomials of degree 39, and good to rounding for
/// a function with no singularity within one panel length of the panel's centre.
std::array<QuadratureNode, panel_points> gauss_panel(double from, double to);

}  // namespace etasweep
