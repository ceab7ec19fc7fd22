// The top eigenvalue of B = A^T A from about 10 n^(1/3) products with it, where a factorisation needs n.
#pragma once

#include "models/batch/engines/bisection.hpp"
#include "models/batch/kernels.hpp"
#include "models/training/lanczos.hpp"
#include "random/streams.hpp"

namespace etasweep::batch {

class Lanczos {
 public:
  /// `probe` gives the start vector.
  bool advance(const PaddedMatrix& matrix, RunStream& probe, Budget& budget);
  double top() const { return top_ - shift_; }

  void transfer(Transfer& io) { io(basis_, factor_, shift_, top_, converged_); }

 private:
  void extend(const PaddedMatrix& matrix);

  training::LanczosBasis basis_;  // Of -B.
  SquaredBidiagonal factor_;      // The Cholesky factor of the tridiagonal projection of B + shift.
  double shift_ = 0;              // Keeps the pivots positive if B is singular.
  double top_ = 0;
  bool converged_ = false;
};

}  // namespace etasweep::batch
