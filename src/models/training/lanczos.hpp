// Lanczos's recurrence for a symmetric matrix A that is known by its products.
#pragma once

#include "models/training/matrix.hpp"

namespace etasweep::training {

/// Orthonormal vectors in which A is tridiagonal. They lose their orthogonality, but that only repeats
/// eigenvalues which have converged (Paige 1980).
class LanczosBasis {
 public:
  LanczosBasis() = default;

  /// `start` is whole blocks long.
  explicit LanczosBasis(Vector start);

  const Vector& current() const { return current_; }

  /// Takes A current() and its dot product with current(), which is the next diagonal entry. Moves on, and
  /// returns the next entry beside the diagonal. If that is 0, the basis is complete.
  double extend(Vector product, double diagonal);

  void transfer(Transfer& io) { io(current_, previous_, coupling_); }

 private:
  Vector current_;
  Vector previous_;
  double coupling_ = 0;  // Between those two.
};

}  // namespace etasweep::training
