#include "numerics/semidefinite.hpp"

#include <cmath>

namespace etasweep {
namespace {

/// A pivot below this fraction of its own diagonal entry is rounding.
constexpr double negligible_pivot = 1e-13;

struct Elimination {
  Matrix root;       ///< Square; the columns from `rank` on are zero.
  Matrix remainder;  ///< The matrix, less root rootᵀ.
  std::size_t rank = 0;
};

Elimination eliminate(const Matrix& matrix) {
  const std::size_t size = matrix.rows();
  Elimination result{.root = Matrix(size, size), .remainder = matrix};
  auto& [root, remainder, rank] = result;
  for (; rank < size; ++rank) {
    std::size_t pivot = size;
    double largest = negligible_pivot;
    for (std::size_t i = 0; i < size; ++i) {
      if (matrix(i, i) <= 0 || remainder(i, i) <= largest * matrix(i, i)) continue;
      largest = remainder(i, i) / matrix(i, i);
      pivot = i;
    }
    if (pivot == size) break;
    const double length = std::sqrt(remainder(pivot, pivot));
    for (std::size_t i = 0; i < size; ++i) root(i, rank) = remainder(i, pivot) / length;
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) remainder(i, j) -= root(i, rank) * root(j, rank);
    }
  }
  return result;
}

}  // namespace

bool is_semidefinite(const Matrix& symmetric) {
  const Matrix remainder = eliminate(symmetric).remainder;
  for (std::size_t i = 0; i < symmetric.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double allowed = 1e-10 * std::sqrt(symmetric(i, i)) * std::sqrt(symmetric(j, j));
      if (!(std::abs(remainder(i, j)) <= allowed)) return false;
    }
  }
  return true;
}

Matrix semidefinite_root(const Matrix& covariance) {
  const Elimination elimination = eliminate(covariance);
  Matrix root(covariance.rows(), elimination.rank);
  for (std::size_t i = 0; i < root.rows(); ++i) {
    for (std::size_t j = 0; j < root.columns(); ++j) root(i, j) = elimination.root(i, j);
  }
  return root;
}

}  // namespace etasweep
