#include "numerics/transfer_operator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/linear_solver.hpp"

namespace etasweep {
namespace {

constexpr std::size_t stencil_size = 6;
constexpr std::size_t steps_at_once = 64;

/// The nodes along one axis that share each of several steps, and their shares.
struct Stencils {
  std::array<int, steps_at_once> first;
  std::array<std::array<double, steps_at_once>, stencil_size> shares;

  void find(const GridAxis& axis, std::size_t place, const double* steps, std::size_t count) {
    const double inverse_spacing = 1 / axis.spacing();
    const auto here = static_cast<double>(place);
    const auto last = static_cast<double>(axis.size - 1);
    std::array<double, steps_at_once> offsets;  // From the stencil's third node.
    for (std::size_t j = 0; j < count; ++j) {
      const double step = steps[j] * inverse_spacing;
      const double move = step > -here ? std::min(step, last - here) : -here;
      first[j] = static_cast<int>(std::min(std::max(here + move - 2, 0.0), last - 5));
      offsets[j] = move + (here - 2 - first[j]);
    }
    for (std::size_t j = 0; j < count; ++j) {
      const double t = offsets[j];
      const double low = (t + 2) * (t + 1);
      const double middle = t * (t - 1);
      const double high = (t - 2) * (t - 3);
      shares[0][j] = middle * high * (t + 1) * (-1.0 / 120);
      shares[1][j] = middle * high * (t + 2) * (1.0 / 24);
      shares[2][j] = low * high * (t - 1) * (-1.0 / 12);
      shares[3][j] = low * high * t * (1.0 / 12);
      shares[4][j] = low * middle * (t - 3) * (-1.0 / 24);
      shares[5][j] = low * middle * (t - 2) * (1.0 / 120);
    }
    // A one-sided stencil of high order is unstable, so in the two outer cells a step is shared by two nodes.
    for (std::size_t j = 0; j < count; ++j) {
      if (offsets[j] >= 0 && offsets[j] <= 1) continue;
      for (std::size_t s = 0; s < stencil_size; ++s)
        shares[s][j] = std::max(1 - std::abs(offsets[j] - (static_cast<double>(s) - 2)), 0.0);
    }
  }
};

}  // namespace

TransferOperator::TransferOperator(const ChainGrid& grid)
    : grid_(grid), generator_(grid[0].size * grid[1].size, grid[0].size * grid[1].size) {}

void TransferOperator::add_steps(std::size_t node, std::span<const double> probabilities, const double* first,
                                 const double* second) {
  const std::size_t stride = grid_[0].size;
  const bool is_plane = grid_[1].size > 1;
  double* const row = &generator_(node, 0);
  Stencils along;
  Stencils across;
  for (std::size_t done = 0; done < probabilities.size(); done += steps_at_once) {
    const std::size_t count = std::min(steps_at_once, probabilities.size() - done);
    along.find(grid_[0], node % stride, first + done, count);
    if (is_plane) across.find(grid_[1], node / stride, second + done, count);
    for (std::size_t j = 0; j < count; ++j) {
      std::array<double, stencil_size> shares;
      for (std::size_t s = 0; s < stencil_size; ++s) shares[s] = probabilities[done + j] * along.shares[s][j];
      double* target = row + along.first[j];
      if (!is_plane) {
        for (std::size_t s = 0; s < stencil_size; ++s) target[s] += shares[s];
        continue;
      }
      target += across.first[j] * stride;
      for (std::size_t line = 0; line < stencil_size; ++line, target += stride) {
        const double share = across.shares[line][j];
        for (std::size_t s = 0; s < stencil_size; ++s) target[s] += share * shares[s];
      }
    }
  }
}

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
  // A trickle to the centre leaves one law even where some nodes are never left.
  const double trickle = 1e-16 * *std::ranges::max_element(rates) + 1e-300;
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
