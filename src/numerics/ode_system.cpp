#include "numerics/ode_system.hpp"

#include <algorithm>
#include <cmath>

#include "core/parameter.hpp"

namespace etasweep {

std::vector<double> jacobian_column(OdeSystem& system, double t, std::span<const double> y, std::size_t j,
                                    std::span<const double> slope, Features features) {
  const bool central = slope.empty();
  std::vector<double> moved(y.begin(), y.end());
  std::vector<double> column(y.size());
  std::vector<double> below(slope.begin(), slope.end());
  below.resize(y.size());
  const double size = std::max(std::abs(y[j]), 0.5);
  double step = (central ? 2e-6 : 2e-8) * (features == Features::relative ? size : std::sqrt(size));
  moved[j] = y[j] + step;
  if (features == Features::absolute) step = moved[j] - y[j];
  bool defined = system.derivative(t, moved, column);
  moved[j] = y[j] - step;
  if (!central && !defined) {
    defined = system.derivative(t, moved, column);
    step = -step;
  }
  if (central) defined = defined && system.derivative(t, moved, below);
  for (std::size_t i = 0; i < y.size(); ++i)
    column[i] = defined ? (column[i] - below[i]) / (central ? 2 * step : step) : not_a_number;
  return column;
}

Matrix jacobian_of(OdeSystem& system, double t, std::span<const double> y, std::span<const double> slope,
                   Features features) {
  if (system.knows_jacobian()) {
    std::vector<double> unused(y.size());
    if (system.derivative(t, y, unused)) return system.latest_jacobian();
  }
  Matrix jacobian(y.size(), y.size());
  for (std::size_t j = 0; j < y.size(); ++j) {
    const std::vector<double> column = jacobian_column(system, t, y, j, slope, features);
    for (std::size_t i = 0; i < y.size(); ++i) jacobian(i, j) = column[i];
  }
  return jacobian;
}

}  // namespace etasweep
