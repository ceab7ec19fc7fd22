#include "numerics/transfer_operator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/linear_solver.hpp"

namespace etasweep {

TransferOperator::TransferOperator(const ChainGrid& grid)
    : grid_(grid), generator_(grid[0].size * grid[1].size, grid[0].size * grid[1].size) {}

// The rates at which nodes are left differ by many orders, so each row is scaled to 1. One column gives way
// to the condition that the weights add up.
StationaryLaw TransferOperator::solve() {
  const std::size_t size = generator_.rows();
  const std::size_t centre = grid_[0].size / 2 + grid_[0].size * (grid_[1].size / 2);
  std::vector<double> rates(size);
  for (std::size_t i = 0; i < size; ++i) {
    double* const row = &generator_(i, 0);
    row[i] = 0;
    double sum = 0;
    for (std::size_t k = 0; k < size; ++k) {
      sum += row[k];
      rates[i] += std::abs(row[k]);
    }
    row[i] = -sum;
  }
  // A trickle to the centre leaves one law even where some nodes are never left. A plane is too coarse
  // for rarer passages between wells, whose rates may even be negative: they are weighed by where the chain
  // goes from the centre.
  const double trickle = (grid_[1].size > 1 ? 1e-9 : 1e-16) * *std::ranges::max_element(rates) + 1e-300;
  for (std::size_t i = 0; i < size; ++i) {
    generator_(i, i) -= trickle;
    rates[i] += trickle;
    const double scale = 1 / rates[i];
    for (std::size_t k = 0; k < size; ++k) generator_(i, k) *= scale;
    generator_(i, centre) = 1;
  }
  const LinearSolver solver(std::move(generator_));
  StationaryLaw law{.weights = std::vector<double>(size)};
  law.weights[centre] = 1;
  solver.solve_transposed(law.weights);
  for (std::size_t i = 0; i < size; ++i) law.weights[i] /= rates[i];
  const double mass = std::accumulate(law.weights.begin(), law.weights.end(), 0.0);
  for (double& weight : law.weights) weight /= mass;

  for (std::size_t d = 0; d < 2 && grid_[d].size > 1; ++d) {
    const auto place = [&](std::size_t i) { return d == 0 ? i % grid_[0].size : i / grid_[0].size; };
    law.marginals[d].resize(grid_[d].size);
    for (std::size_t i = 0; i < size; ++i) law.marginals[d][place(i)] += law.weights[i];
    for (std::size_t j = 0; j < grid_[d].size; ++j) law.means[d] += law.marginals[d][j] * grid_[d].at(j);

    // The sum over all later steps of the expected departure from the mean solves Poisson's equation.
    const auto departure = [&](std::size_t i) { return grid_[d].at(place(i)) - law.means[d]; };
    std::vector<double> later(size);
    for (std::size_t i = 0; i < size; ++i) later[i] = -departure(i) / rates[i];
    solver.solve(later);
    later[centre] = 0;
    double covariance = 0;
    for (std::size_t i = 0; i < size; ++i) {
      law.variances[d] += law.weights[i] * departure(i) * departure(i);
      covariance += law.weights[i] * departure(i) * later[i];
    }
    if (law.variances[d] > 1e-3 * grid_[d].spacing() * grid_[d].spacing())
      law.memory = std::max(law.memory, covariance / law.variances[d]);
  }
  return law;
}

}  // namespace etasweep
