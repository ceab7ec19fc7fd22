// Reduction of a dense matrix to bidiagonal form by reflections (Golub and Kahan 1965).
#pragma once

#include "models/batch/engines/bidiagonal.hpp"

namespace etasweep::batch {

/// Goes on with the first `rows` rows of `matrix`, which it destroys. `result` starts with the labels and the
/// frame alone, and its diagonal grows by one with each column. A frame of no rows is not followed.
bool advance_householder(PaddedMatrix& matrix, std::size_t rows, Bidiagonal& result, Budget& budget);

}  // namespace etasweep::batch
