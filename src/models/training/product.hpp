// The matrix products of numerics, which take a PaddedMatrix or a view of one.
#pragma once

#include "models/training/matrix.hpp"
#include "numerics/product.hpp"

namespace etasweep::training {

using etasweep::add_product;
using etasweep::Factor;
using etasweep::multiply;
using etasweep::transposed;

}  // namespace etasweep::training
