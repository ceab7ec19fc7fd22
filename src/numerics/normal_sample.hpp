// Fixed quasi-random points of the standard normal law, for averages in many dimensions.
#pragma once

#include "numerics/matrix.hpp"

namespace etasweep {

/// A row for each dimension, and a column for each of `count` scrambled Sobol points; a power of two is best.
Matrix normal_sample(std::size_t dimensions, std::size_t count);

}  // namespace etasweep
