#include "numerics/linear_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <limits>

namespace etasweep {
namespace {

/// Eigen stores by columns, so it reads a Matrix as its transpose.
Eigen::MatrixXd transpose_of(const Matrix& matrix) {
  Eigen::MatrixXd result(matrix.columns(), matrix.rows());
  std::copy(matrix.values().begin(), matrix.values().end(), result.data());
  return result;
}

SymmetricSpectrum decompose(const Matrix& symmetric, int options) {
  const std::size_t size = symmetric.rows();
  if (size == 0) return {};
  Eigen::MatrixXd matrix = transpose_of(symmetric);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix, options);
  // Hundreds of eigenvalues at 0 can keep the iteration from converging, and it then leaves all unsorted.
  const double shift = solver.info() == Eigen::Success ? 0 : matrix.cwiseAbs().maxCoeff();
  if (shift > 0) {
    matrix.diagonal().array() += shift;
    solver.compute(matrix, options);
  }
  SymmetricSpectrum spectrum{.values = {solver.eigenvalues().data(), solver.eigenvalues().data() + size}};
  for (double& value : spectrum.values) value -= shift;
  std::reverse(spectrum.values.begin(), spectrum.values.end());
  if (options == Eigen::EigenvaluesOnly) return spectrum;
  spectrum.vectors = Matrix(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) spectrum.vectors(i, j) = solver.eigenvectors()(i, size - 1 - j);
  }
  return spectrum;
}

}  // namespace

Matrix operator*(const Matrix& a, const Matrix& b) {
  Eigen::MatrixXd transpose;
  transpose.noalias() = transpose_of(b) * transpose_of(a);
  Matrix product(a.rows(), b.columns());
  std::copy_n(transpose.data(), transpose.size(), product.values().begin());
  return product;
}

Matrix combined(double first_factor, Matrix first, double second_factor, const Matrix& second) {
  for (std::size_t j = 0; j < first.values().size(); ++j)
    first.values()[j] = first_factor * first.values()[j] + second_factor * second.values()[j];
  return first;
}

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.columns(), matrix.rows());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < matrix.columns(); ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

SymmetricSpectrum symmetric_spectrum(const Matrix& symmetric) {
  return decompose(symmetric, Eigen::ComputeEigenvectors);
}

std::vector<double> symmetric_eigenvalues(const Matrix& symmetric) {
  return decompose(symmetric, Eigen::EigenvaluesOnly).values;
}

std::vector<double> eigenvalue_real_parts(const Matrix& square) {
  const Eigen::MatrixXd matrix = transpose_of(square);
  if (!matrix.allFinite()) return {};
  // The diagonal of the real Schur form holds the real parts, as the mean over each 2×2 block.
  Eigen::RealSchur<Eigen::MatrixXd> schur;
  schur.setMaxIterations(50000 +
                         matrix.size());  // Eigenvalues that symmetry makes all but equal part slowly.
  schur.compute(matrix, false);
  if (schur.info() != Eigen::Success) return {};
  const Eigen::MatrixXd& form = schur.matrixT();
  std::vector<double> parts;
  for (Eigen::Index i = 0; i < form.rows(); ++i) {
    const Eigen::Index first = i;
    if (i + 1 < form.rows() && form(i + 1, i) != 0) ++i;
    parts.insert(parts.end(), i + 1 - first, (form(first, first) + form(i, i)) / 2);
  }
  std::sort(parts.rbegin(), parts.rend());
  return parts;
}

double spectral_abscissa(const Matrix& square) {
  if (square.rows() == 1) return square(0, 0);
  const std::vector<double> parts = eigenvalue_real_parts(square);
  return parts.empty() ? std::numeric_limits<double>::quiet_NaN() : parts.front();
}

}  // namespace etasweep
