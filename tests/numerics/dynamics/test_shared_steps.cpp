#include <cmath>

#include "numerics/shared_steps.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::testing {
namespace {

TEST_CASE("shared steps keep the moments up to the fifth, with the same bits on every target") {
  const ChainGrid grid = {{{-3, 4, 15}, GENERATE(GridAxis{}, GridAxis{-2, 2, 17})}};
  const bool is_plane = grid[1].size > 1;
  const std::size_t node = 7 + 15 * (grid[1].size / 2);
  std::array<std::vector<double>, 3> columns;  // The probabilities and the steps along each axis.
  for (int j = 0; j < 75; ++j) {
    columns[0].push_back(1 + std::cos(j) / 2);
    columns[1].push_back(2.4 * std::sin(3.0 * j));
    columns[2].push_back(is_plane ? 1.4 * std::cos(5.0 * j) : 0);
  }
  const auto share = [&] {
    std::vector<double> shares(15 * grid[1].size, 1);
    share_steps(grid, node, {columns[0], {columns[1].data(), columns[2].data()}}, shares);
    return shares;
  };
  check_same_on_all_targets(share);

  const std::vector<double> shares = share();
  for (const auto [p, q] : {std::array{0, 0}, {1, 0}, {5, 0}, {2, 3}, {5, 5}}) {
    double excess = 0;
    for (std::size_t i = 0; i < shares.size(); ++i)
      excess += shares[i] * std::pow(grid[0].at(i % 15), p) * std::pow(grid[1].at(i / 15), q);
    for (std::size_t j = 0; j < columns[0].size(); ++j)
      excess -= columns[0][j] * std::pow(0.5 + columns[1][j], p) * std::pow(columns[2][j], q);
    CHECK_THAT(excess, WithinAbs(0, 1e-9));
  }
}

TEST_CASE("a step ends at the edge of the grid, and is shared linearly in the outer cells") {
  const std::vector<double> probabilities = {1, 2, 4, 8};
  const std::vector<double> steps = {-100, -2.75, 3.5, HUGE_VAL};
  std::vector<double> shares(8);
  share_steps({{{0, 7, 8}, {}}}, 3, {probabilities, {steps.data(), nullptr}}, shares);
  CHECK(shares == std::vector<double>{2.5, 0.5, 0, 0, 0, 0, 2, 10});
}

}  // namespace
}  // namespace etasweep::testing
