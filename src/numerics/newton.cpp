#include "numerics/newton.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

}  // namespace

double neutral_rate(const Matrix& jacobian) {
  return std::max(1e-6 * largest_magnitude(jacobian.values()), standstill);
}

bool find_root(OdeSystem& flow, std::vector<double>& x, std::vector<double>& residual, Matrix jacobian,
               double reach, StopToken stop) {
  const std::vector<double> guess = x;
  const double size_of_x = 1 + largest_magnitude(guess);
  double scale = 0;  // Of the largest term of F.
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j)
      scale = std::max(scale, std::abs(jacobian(i, j)) * (1 + std::abs(x[j])));
  }
  // The updates take this out again wherever there is a slow mode and not a neutral one.
  const double least_rate = 1e-10 * largest_magnitude(jacobian.values());
  for (std::size_t i = 0; i < x.size(); ++i) jacobian(i, i) -= least_rate;
  residual.resize(x.size());
  std::vector<double> step;
  std::vector<double> before;
  double least = infinity;
  for (int iteration = 0; iteration < 40; ++iteration) {
    stop.poll();
    if (!flow.derivative(0, x, residual)) return false;
    const double size = largest_magnitude(residual);
    const bool is_small = size <= 1e-11 * scale;
    if (size <= std::max(2e-15 * scale, standstill) || (is_small && size > least / 2)) return true;
    least = std::min(least, size);
    if (iteration > 0) update_jacobian(jacobian, step, before, residual);
    before = residual;
    step = newton_step(jacobian, residual, size_of_x);
    std::vector<double> next(x.size());
    std::ranges::transform(x, step, next.begin(), std::plus<>());
    // An update from two residuals that are mere noise can send the step anywhere.
    if (!(relative_distance(next, guess) <= reach)) return iteration > 0 && is_small;
    x = std::move(next);
  }
  return false;
}

}  // namespace etasweep
