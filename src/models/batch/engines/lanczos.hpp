// The top eigenvalue of B = A^T A from about 10 n^(1/3) products with it, where a factorisation needs n.
#pragma once

#include "models/batch/engines/bisection.hpp"
#include "models/batch/engines/matrix.hpp"
#include "random/streams.hpp"

namespace etasweep::batch {

/// Lanczos's method. Its vectors lose their orthogonality, but that only repeats eigenvalues which have
/// converged (Paige 1980).
class Lanczos {
 public:
  /// `probe` gives the start vector.
  bool advance(const Matrix& matrix, RunStream& probe, Budget& budget);
  double top() const { return top_ - shift_; }

  void transfer(Transfer& io) { io(current_, previous_, coupling_, factor_, shift_, top_, converged_); }

 private:
  void extend(const Matrix& matrix);

  Vector current_;
  Vector previous_;
  double coupling_ = 0;       // Between those two.
  SquaredBidiagonal factor_;  // The Cholesky factor of the tridiagonal projection of B + shift.
  double shift_ = 0;          // Keeps the pivots positive if B is singular.
  double top_ = 0;
  bool converged_ = false;
};

}  // namespace etasweep::batch
