#include "numerics/newton.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/parameter.hpp"
#include "numerics/linear_solver.hpp"
#include "numerics/norms.hpp"

namespace etasweep {
namespace {

/// A flow's rates are at most of order 1. One that is slower than this in all its parts has stopped.
constexpr double standstill = 1e-25;

/// Newton's step. The shift leaves a neutral direction where it is, as the flow itself would. It must
/// outweigh the error of the Jacobian while the step is large, and may vanish with the residual.
std::vector<double> newton_step(Matrix jacobian, std::vector<double> residual, double size_of_x) {
  const double shift = 0.01 * largest_magnitude(residual) / size_of_x;
  for (double& entry : jacobian.values()) entry = -entry;
  for (std::size_t i = 0; i < residual.size(); ++i) jacobian(i, i) += shift;
  LinearSolver(jacobian).solve(residual);
  return residual;
}

std::vector<double> moved(std::vector<double> x, const std::vector<double>& step) {
  std::ranges::transform(x, step, x.begin(), std::plus<>());
  return x;
}

/// Broyden's update: the least change for which J step = after − before.
void update_jacobian(Matrix& jacobian, const std::vector<double>& step, const std::vector<double>& before,
                     const std::vector<double>& after) {
  const double length = std::inner_product(step.begin(), step.end(), step.begin(), 0.0);
  for (std::size_t i = 0; i < step.size(); ++i) {
    const double miss =
        after[i] - before[i] - std::inner_product(step.begin(), step.end(), &jacobian(i, 0), 0.0);
    for (std::size_t j = 0; j < step.size(); ++j) jacobian(i, j) += miss * step[j] / length;
  }
}

/// The largest term of each equation.
std::vector<double> scales_of(const Matrix& jacobian, const std::vector<double>& x) {
  std::vector<double> scales(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j)
      scales[i] = std::max(scales[i], std::abs(jacobian(i, j)) * (1 + std::abs(x[j])));
  }
  return scales;
}

/// Residuals below these shares of the terms are rounding, and may be the noise of a flow.
constexpr double rounding = 2e-15;
constexpr double noise = 1e-11;

/// Below this share of the fastest rate, a direction is held as a neutral one is.
constexpr double least_rate = 1e-10;

bool find_root_by_updates(OdeSystem& flow, std::vector<double>& x, std::vector<double>& residual,
                          Matrix jacobian, double reach, StopToken stop) {
  const std::vector<double> guess = x;
  const double size_of_x = 1 + largest_magnitude(guess);
  const double scale = largest_magnitude(scales_of(jacobian, x));
  // The updates take this out again wherever there is a slow mode and not a neutral one.
  const double hold = least_rate * largest_magnitude(jacobian.values());
  for (std::size_t i = 0; i < x.size(); ++i) jacobian(i, i) -= hold;
  std::vector<double> step;
  std::vector<double> before;
  double least = infinity;
  for (int iteration = 0; iteration < 40; ++iteration) {
    stop.poll();
    if (!flow.derivative(0, x, residual)) return false;
    const double size = largest_magnitude(residual);
    const bool is_small = size <= noise * scale;
    if (size <= std::max(rounding * scale, standstill) || (is_small && size > least / 2)) return true;
    least = std::min(least, size);
    if (iteration > 0) update_jacobian(jacobian, step, before, residual);
    before = residual;
    step = newton_step(jacobian, residual, size_of_x);
    std::vector<double> next = moved(x, step);
    // An update from two residuals that are mere noise can send the step anywhere.
    if (!(relative_distance(next, guess) <= reach)) return iteration > 0 && is_small;
    x = std::move(next);
  }
  return false;
}

/// Each equation and unknown is measured by its own size. That resolves a valley such as w·bias = constant
/// for a large bias, whose floor is too flat for differences. One without a lowest point is held ever harder.
bool find_root_exactly(OdeSystem& flow, std::vector<double>& x, std::vector<double>& residual, double reach,
                       StopToken stop) {
  const std::vector<double> guess = x;
  const double size_of_x = 1 + largest_magnitude(guess);
  std::optional<std::vector<double>> fair_root;
  double least = infinity;
  double hold = least_rate;
  for (int iteration = 0; iteration < 40 && hold < 0.1 && relative_distance(x, guess) <= reach; ++iteration) {
    stop.poll();
    if (!flow.derivative(0, x, residual) || !std::isfinite(largest_magnitude(residual))) break;
    Matrix jacobian = flow.latest_jacobian();
    const std::vector<double> scales = scales_of(jacobian, x);
    const double scale = largest_magnitude(scales);
    double size = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
      size = std::max(size, std::abs(residual[i]) / (scales[i] + 1e-6 * scale + standstill / rounding));
    const bool is_small = largest_magnitude(residual) <= noise * scale;
    const bool has_stalled = size > least / 2;
    if (size <= rounding || (is_small && has_stalled)) return true;
    if (is_small) fair_root = x;
    if (has_stalled && iteration > 8) hold *= 10;
    least = std::min(least, size);
    for (std::size_t i = 0; i < x.size(); ++i)
      jacobian(i, i) -= hold * (std::abs(jacobian(i, i)) + 1e-6 * scale / std::pow(1 + std::abs(x[i]), 2));
    x = moved(x, newton_step(std::move(jacobian), residual, size_of_x));
  }
  if (fair_root) x = *fair_root;
  return fair_root && flow.derivative(0, x, residual);
}

}  // namespace

double neutral_rate(const Matrix& jacobian) {
  return std::max(1e-6 * largest_magnitude(jacobian.values()), standstill);
}

bool find_root(OdeSystem& flow, std::vector<double>& x, std::vector<double>& residual, Matrix jacobian,
               double reach, StopToken stop) {
  residual.resize(x.size());
  return flow.knows_jacobian() ? find_root_exactly(flow, x, residual, reach, stop)
                               : find_root_by_updates(flow, x, residual, std::move(jacobian), reach, stop);
}

}  // namespace etasweep
