// A law on a few points, which stands in for a larger one in averages of smooth functions.
#pragma once

#include <array>
#include <span>

namespace etasweep {

/// It has the mean 0 and the variance 1, unless it is a single point.
struct DiscreteLaw {
  static constexpr std::size_t most_points = 8;

  std::size_t size = 1;
  std::array<double, most_points> points{};
  std::array<double, most_points> weights{1};
};

/// The Gauss rule of the standardised law of `values` with positive `weights`: it has the same moments up to
/// the order 2·size − 1. A law on fewer points than `size` keeps those. Overwrites the values.
DiscreteLaw standardised_gauss_rule(std::span<double> values, std::span<const double> weights,
                                    std::size_t size);

}  // namespace etasweep
