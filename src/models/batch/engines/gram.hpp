// B = A^T A of a tall matrix. A product with it reads N^2/2 numbers where two with A read 2 P N, and reading
// is what a step spends its time on.
#pragma once

#include "models/batch/kernels.hpp"

namespace etasweep::batch {

class Gram {
 public:
  /// Goes on summing over the rows of `matrix`.
  bool advance(const PaddedMatrix& matrix, Budget& budget);

  /// B x, once complete. `x` is as long as a padded row of the matrix.
  Vector times(const Vector& x) const;

  void transfer(Transfer& io) { io(rows_done_, triangle_); }

 private:
  std::size_t rows_done_ = 0;
  Vector triangle_;
};

}  // namespace etasweep::batch
