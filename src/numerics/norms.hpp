// Sizes of vectors, and distances between them.
#pragma once

#include <span>
#include <vector>

namespace etasweep {

/// NaN if any value is.
double largest_magnitude(std::span<const double> values);

/// The largest |a_i − b_i|/(1 + |b_i|); NaN if any is.
double relative_distance(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace etasweep
