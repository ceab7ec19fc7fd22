// The direct engine's arithmetic on vectors of N weights, with the same bits on every SIMD target.
#pragma once

#include <span>

namespace etasweep::online {

/// Lengths are padded with zeros to a multiple of this. It is also the number of partial sums in `long_dot`.
inline constexpr std::size_t long_vector_padding = 16;

double long_dot(std::span<const double> x, std::span<const double> y);

/// x = keep·x + factor·y.
void long_update(std::span<double> x, double keep, double factor, std::span<const double> y);

}  // namespace etasweep::online
