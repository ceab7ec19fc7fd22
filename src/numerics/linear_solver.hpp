// Systems of linear equations, by an LU decomposition with partial pivoting.
//
// It is built on add_product, and so uses the CPU's widest vectors, which Eigen cannot choose at run time.
// For the thousand unknowns of a transfer operator that is several times as fast.
#pragma once

#include "numerics/matrix.hpp"

namespace etasweep {

class LinearSolver {
 public:
  explicit LinearSolver(Matrix square);

  /// Overwrites b with A⁻¹ b, which is not finite if A is singular.
  void solve(std::span<double> b) const;

  /// The same for the transpose of A.
  void solve_transposed(std::span<double> b) const;

 private:
  void factor(std::size_t first, std::size_t end);
  void eliminate(std::size_t first, std::size_t end);
  void substitute(std::size_t first, std::size_t end, std::size_t column, std::size_t columns);
  void add_rows(std::size_t row, std::size_t rows, std::size_t first, std::size_t column,
                std::size_t columns);

  Matrix lu_;  ///< U, and below the diagonal minus L.
  std::vector<std::size_t> pivots_;
};

}  // namespace etasweep
