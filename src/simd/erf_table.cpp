#include "simd/erf_table.hpp"

#include <cmath>
#include <numbers>

namespace etasweep::simd {

alignas(64) const std::array<double, 2 * erf_nodes> erf_table = [] {
  constexpr double root_two_over_pi = 0.7978845608028654;
  std::array<double, 2 * erf_nodes> table{};
  for (std::size_t node = 0; node < erf_nodes; ++node) {
    const double r = static_cast<double>(node) * erf_node_spacing;
    table[2 * node] = std::erf(r / std::numbers::sqrt2);
    table[2 * node + 1] = root_two_over_pi * std::exp(-r * r / 2);
  }
  return table;
}();

}  // namespace etasweep::simd
