// A training set in rotated coordinates, in which its matrix is upper bidiagonal and at last diagonal.
//
// The factorisations here and in householder.hpp are not a library's because they must pause and be saved at
// any stage, and give the same bits on every CPU.
#pragma once

#include <cmath>
#include <vector>

#include "models/batch/kernels.hpp"

namespace etasweep::batch {

/// Eigenvalues of B below this share of the largest are rounding errors of 0.
inline constexpr double null_eigenvalue = 1e-26;

/// The plane rotation that takes (a, b) to (length, 0).
struct Rotation {
  Rotation(double a, double b) : length(std::sqrt(a * a + b * b)) {
    if (length < 1e-150) return;  // Nothing to remove, and the squares have lost their accuracy.
    cosine = a / length;
    sine = b / length;
  }

  void apply(double& a, double& b) const {
    const double first = cosine * a + sine * b;
    b = cosine * b - sine * a;
    a = first;
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

/// U^T A V for orthogonal U and V: a square block, with only zeros outside it.
struct Bidiagonal {
  std::vector<double> diagonal;
  std::vector<double> above;  ///< As long as the diagonal, and ending in 0.
  Vector labels;              ///< U^T y, at least as long as the diagonal.
  PaddedMatrix frame;         ///< V^T F for the columns F that the caller follows, such as the teacher.

  /// Carries a rotation of two rows of the matrix over to the labels, and one of two columns to the frame.
  void follow_rows(const Rotation& rotation, std::size_t i, std::size_t j) {
    rotation.apply(labels[i], labels[j]);
  }
  void follow_columns(const Rotation& rotation, std::size_t i, std::size_t j);

  /// The nanoseconds that a pair of rotations takes.
  double rotation_cost() const { return 40 + static_cast<double>(frame.columns()); }

  void transfer(Transfer& io) { io(diagonal, above, labels, frame); }
};

/// Rotates until the diagonal holds the singular values, with either sign (Golub and Reinsch 1970).
class Diagonalisation {
 public:
  bool advance(Bidiagonal& matrix, Budget& budget);
  bool started() const { return negligible_ > 0; }

 private:
  std::size_t finished_ = 0;  // At the end of the diagonal.
  std::size_t sweeps_ = 0;
  double negligible_ = 0;
};

}  // namespace etasweep::batch
