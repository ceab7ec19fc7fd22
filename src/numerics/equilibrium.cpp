#include "numerics/equilibrium.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parameter.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep {
namespace {

/// NaN if any value is.
double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

double relative_distance(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> distances(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) distances[i] = (a[i] - b[i]) / (1 + std::abs(b[i]));
  return largest_magnitude(distances);
}

/// Newton's step. The small shift leaves a neutral direction where it is, as the flow itself would.
std::vector<double> newton_step(Matrix jacobian, std::vector<double> residual) {
  const double shift = 1e-10 * largest_magnitude(jacobian.values());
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

bool Equilibrium::solve(const std::vector<double>& guess, Matrix jacobian, double reach) {
  const double scale = largest_magnitude(jacobian.values()) * (1 + largest_magnitude(guess));
  x_ = guess;
  residual_.resize(x_.size());
  std::vector<double> step;
  std::vector<double> before;
  double least = infinity;
  for (int iteration = 0; iteration < 40; ++iteration) {
    stop_.poll();
    if (!flow_.derivative(0, x_, residual_)) return false;
    const double size = largest_magnitude(residual_);
    const bool at_rounding = size <= 1e-11 * scale && size > least / 2;
    if (size <= 1e-15 * scale || at_rounding) return true;
    least = std::min(least, size);
    if (iteration > 0) update_jacobian(jacobian, step, before, residual_);
    before = residual_;
    step = newton_step(jacobian, residual_);
    for (std::size_t i = 0; i < x_.size(); ++i) x_[i] += step[i];
    if (!(relative_distance(x_, guess) <= reach)) return false;
  }
  return false;
}

Equilibrium::Outcome Equilibrium::find(std::vector<double> start) {
  OdeSolver solver(flow_, start,
                   {.tolerance = 1e-8,
                    .resting_tolerance = 1e-10,
                    .steps_between_reviews = 25,
                    .max_evaluations = std::min<std::uint64_t>(max_evaluations_, 50'000),
                    .stop = stop_});
  std::vector<double> x = std::move(start);
  // Newton's method finds any root, so it only finishes what the flow has all but done.
  for (int doubling = 0; doubling <= 36; ++doubling) {
    const std::vector<double> earlier = x;
    bool goes_on = true;
    while (goes_on && solver.time() < std::ldexp(1, doubling)) goes_on = solver.step();
    x = solver.state();
    if (!goes_on) break;
    if (relative_distance(x, earlier) > 0.1 || !solve(x, jacobian_of(flow_, 0, x), 1e-3)) continue;
    if (keep()) return Outcome::stable;
    if (relative_distance(x_, x) < 1e-7) return Outcome::unstable;
  }
  x_ = x;
  return Outcome::none;
}

bool Equilibrium::follow() { return solve(kept_x_, kept_jacobian_, 0.2); }

bool Equilibrium::keep() {
  Matrix jacobian = jacobian_of(flow_, 0, x_, residual_);
  // A neutral direction shows as a rate at the error of the differences.
  if (!(spectral_abscissa(jacobian) <= 1e-6 * largest_magnitude(jacobian.values()))) return false;
  kept_x_ = x_;
  kept_jacobian_ = std::move(jacobian);
  return true;
}

}  // namespace etasweep
