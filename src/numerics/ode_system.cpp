#include "numerics/ode_system.hpp"

#include <algorithm>
#include <cmath>

#include "core/parameter.hpp"

namespace etasweep {

Matrix jacobian_of(OdeSystem& system, double t, std::span<const double> y, std::span<const double> slope,
                   Features features) {
  const bool central = slope.empty();
  Matrix jacobian(y.size(), y.size());
  std::vector<double> moved(y.begin(), y.end());
  std::vector<double> above(y.size());
  std::vector<double> below(slope.begin(), slope.end());
  below.resize(y.size());
  for (std::size_t j = 0; j < y.size(); ++j) {
    const double size = std::max(std::abs(y[j]), 0.5);
    double step = (central ? 2e-6 : 2e-8) * (features == Features::relative ? size : std::sqrt(size));
    moved[j] = y[j] + step;
    if (features == Features::absolute) step = moved[j] - y[j];
    bool defined = system.derivative(t, moved, above);
    moved[j] = y[j] - step;
    if (!central && !defined) {
      defined = system.derivative(t, moved, above);
      step = -step;
    }
    if (central) defined = defined && system.derivative(t, moved, below);
    moved[j] = y[j];
    for (std::size_t i = 0; i < y.size(); ++i) {
      jacobian(i, j) = defined ? (above[i] - below[i]) / (central ? 2 * step : step) : not_a_number;
    }
  }
  return jacobian;
}

}  // namespace etasweep
