// The nodes from which the vector erf expands.
#pragma once

#include <array>
#include <cstddef>

namespace etasweep::simd {

constexpr std::size_t erf_nodes = 2048;
constexpr double erf_node_spacing = 1.0 / 128;

/// erf(r/√2) and then its derivative, for r = 0, erf_node_spacing, 2·erf_node_spacing, …
extern const std::array<double, 2 * erf_nodes> erf_table;

}  // namespace etasweep::simd
