// The steps of a chain from one node of a grid, each shared among the six nodes along each axis that are
// nearest to where it lands. The bits are the same on every target.
#pragma once

#include <array>
#include <span>

namespace etasweep {

struct GridAxis {
  double from = 0;
  double to = 0;
  std::size_t size = 1;  ///< At least 6, or 1 for the second axis of a single variable.

  double spacing() const { return size == 1 ? 1 : (to - from) / static_cast<double>(size - 1); }
  double at(std::size_t j) const { return from + static_cast<double>(j) * spacing(); }
  bool operator==(const GridAxis&) const = default;
};

/// Node j + size₀·l is at place j of the first axis and place l of the second.
using ChainGrid = std::array<GridAxis, 2>;

struct Steps {
  std::span<const double> probabilities;
  std::array<const double*, 2> along;  ///< Each axis. The second is not read for a single variable.
};

/// Writes the probability that each node gets. A step that would leave the grid ends at its edge.
void share_steps(const ChainGrid& grid, std::size_t node, const Steps& steps, std::span<double> shares);

}  // namespace etasweep
