#include "numerics/linear_solver.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/product.hpp"

namespace etasweep {
namespace {

/// Blocks are halved down to this size.
constexpr std::size_t least_block = 8;

std::size_t middle_of(std::size_t first, std::size_t end) {
  return first + ((end - first) / least_block + 1) / 2 * least_block;
}

}  // namespace

LinearSolver::LinearSolver(Matrix square) : lu_(std::move(square)), pivots_(lu_.rows()) {
  factor(0, lu_.rows());
}

/// Adds to `rows` rows from `row` on their multiples of the rows from `first` up to it.
void LinearSolver::add_rows(std::size_t row, std::size_t rows, std::size_t first, std::size_t column,
                            std::size_t columns) {
  const MutableView changed = lu_.view().row_range(row, rows);
  add_product(changed.column_range(first, row - first),
              lu_.view().row_range(first, row - first).column_range(column, columns),
              changed.column_range(column, columns));
}

/// Applies the inverse of a diagonal block of L to some columns.
void LinearSolver::substitute(std::size_t first, std::size_t end, std::size_t column, std::size_t columns) {
  if (end - first <= least_block) {
    for (std::size_t row = first + 1; row < end; ++row) add_rows(row, 1, first, column, columns);
    return;
  }
  const std::size_t middle = middle_of(first, end);
  substitute(first, middle, column, columns);
  add_rows(middle, end - middle, first, column, columns);
  substitute(middle, end, column, columns);
}

// Toledo's recursion (1997), over the columns from `first` to `end`.
void LinearSolver::factor(std::size_t first, std::size_t end) {
  if (end - first <= least_block) return eliminate(first, end);
  const std::size_t middle = middle_of(first, end);
  factor(first, middle);
  substitute(first, middle, middle, end - middle);
  add_rows(middle, lu_.rows() - middle, first, middle, end - middle);
  factor(middle, end);
}

void LinearSolver::eliminate(std::size_t first, std::size_t end) {
  const std::size_t size = lu_.rows();
  for (std::size_t j = first; j < end; ++j) {
    std::size_t pivot = j;
    for (std::size_t i = j + 1; i < size; ++i) {
      if (std::abs(lu_(i, j)) > std::abs(lu_(pivot, j))) pivot = i;
    }
    pivots_[j] = pivot;
    double* const top = &lu_(j, 0);
    if (pivot != j) std::swap_ranges(top, top + size, &lu_(pivot, 0));
    const double scale = -1 / top[j];
    for (std::size_t i = j + 1; i < size; ++i) {
      double* const row = &lu_(i, 0);
      const double multiple = row[j] *= scale;
      for (std::size_t k = j + 1; k < end; ++k) row[k] += multiple * top[k];
    }
  }
}

void LinearSolver::solve(std::span<double> b) const {
  for (std::size_t i = 0; i < b.size(); ++i) {
    std::swap(b[i], b[pivots_[i]]);
    double sum = b[i];
    for (std::size_t k = 0; k < i; ++k) sum += lu_(i, k) * b[k];
    b[i] = sum;
  }
  for (std::size_t i = b.size(); i-- > 0;) {
    double sum = b[i];
    for (std::size_t k = i + 1; k < b.size(); ++k) sum -= lu_(i, k) * b[k];
    b[i] = sum / lu_(i, i);
  }
}

void LinearSolver::solve_transposed(std::span<double> b) const {
  for (std::size_t i = 0; i < b.size(); ++i) {
    const double known = b[i] /= lu_(i, i);
    for (std::size_t k = i + 1; k < b.size(); ++k) b[k] -= lu_(i, k) * known;
  }
  for (std::size_t i = b.size(); i-- > 0;) {
    const double known = b[i];
    for (std::size_t k = 0; k < i; ++k) b[k] += lu_(i, k) * known;
  }
  for (std::size_t i = b.size(); i-- > 0;) std::swap(b[i], b[pivots_[i]]);
}

}  // namespace etasweep
