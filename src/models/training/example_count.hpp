// The size of a drawn training set.
#pragma once

#include <algorithm>
#include <cmath>

namespace etasweep::training {

/// P = max(1, round(alpha N)), where halves round up. NaN without an N. alpha is a decimal in the job file:
/// 0.35 times 90 is a half, though the product of the doubles is below it.
inline double example_count(double alpha, double N) {
  return std::isnan(N) ? N : std::max(1.0, std::floor(alpha * N * (1 + 0x1p-51) + 0.5));
}

}  // namespace etasweep::training
