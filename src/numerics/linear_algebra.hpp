// Products and decompositions of Matrix. They are Eigen's, compiled once.
#pragma once

#include "numerics/linear_solver.hpp"
#include "numerics/matrix.hpp"

namespace etasweep {

Matrix operator*(const Matrix& a, const Matrix& b);
Matrix combined(double first_factor, Matrix first, double second_factor, const Matrix& second);
Matrix transposed(const Matrix& matrix);

struct SymmetricSpectrum {
  std::vector<double> values;  ///< Falling.
  Matrix vectors;              ///< Orthonormal columns, in the same order.
};

SymmetricSpectrum symmetric_spectrum(const Matrix& symmetric);

/// Falling.
std::vector<double> symmetric_eigenvalues(const Matrix& symmetric);

/// Of a square matrix, falling; none if an entry is not finite.
std::vector<double> eigenvalue_real_parts(const Matrix& square);

/// The largest of those, or NaN.
double spectral_abscissa(const Matrix& square);

}  // namespace etasweep
