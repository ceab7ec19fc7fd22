// Lagrange's polynomial through values at any distinct nodes.
#pragma once

#include <span>

namespace etasweep {

/// The share that the value at node k has in the polynomial at `place`.
inline double lagrange_weight(std::span<const double> nodes, std::size_t k, double place) {
  double weight = 1;
  for (std::size_t other = 0; other < nodes.size(); ++other)
    weight *= other == k ? 1 : (place - nodes[other]) / (nodes[k] - nodes[other]);
  return weight;
}

}  // namespace etasweep
