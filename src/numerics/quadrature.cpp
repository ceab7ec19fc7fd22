#include "numerics/quadrature.hpp"

#include <boost/math/quadrature/gauss.hpp>

namespace etasweep {

std::array<QuadratureNode, panel_points> gauss_panel(double from, double to) {
  using Rule = boost::math::quadrature::gauss<double, panel_points>;  // Holds the positive half.
  constexpr std::size_t half = panel_points / 2;
  const double radius = (to - from) / 2;
  std::array<QuadratureNode, panel_points> nodes;
  for (std::size_t i = 0; i < half; ++i) {
    const double inset = radius * (1 - Rule::abscissa()[i]);
    const double weight = radius * Rule::weights()[i];
    nodes[half - 1 - i] = {from + inset, weight};
    nodes[half + i] = {to - inset, weight};
  }
  return nodes;
}

}  // namespace etasweep
