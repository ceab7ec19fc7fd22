// Products and decompositions of Matrix. They are Eigen's, compiled once.
#pragma once

#include <memory>

#include "numerics/matrix.hpp"

namespace etasweep {

Matrix operator*(const Matrix& a, const Matrix& b);
Matrix transposed(const Matrix& matrix);

struct SymmetricSpectrum {
  std::vector<double> values;  ///< Falling.
  Matrix vectors;              ///< Orthonormal columns, in the same order.
};

SymmetricSpectrum symmetric_spectrum(const Matrix& symmetric);

/// Falling.
std::vector<double> symmetric_eigenvalues(const Matrix& symmetric);

/// The largest real part of an eigenvalue of a square matrix; NaN if an entry is not finite.
double spectral_abscissa(const Matrix& square);

/// An LU decomposition with partial pivoting.
class LinearSolver {
 public:
  explicit LinearSolver(const Matrix& square);
  ~LinearSolver();

  /// Overwrites b with A⁻¹ b, which is not finite if A is singular.
  void solve(std::span<double> b) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace etasweep
