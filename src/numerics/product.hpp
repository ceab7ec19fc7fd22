// Matrix products whose bits are defined: each entry is one chain of fused multiply-adds, along the inner
// index from first to last. They depend neither on the vector width nor on the other rows and columns, which
// no BLAS promises.
#pragma once

#include "numerics/view.hpp"

namespace etasweep {

/// A matrix of any size, or its transpose.
struct Factor {
  Factor(View matrix) : Factor(matrix.data, matrix.rows, matrix.columns, matrix.stride, 1) {}
  Factor(MutableView matrix) : Factor(matrix.constant()) {}
  template <class Owner>
  requires requires(const Owner& owner) { owner.view(); }
  Factor(const Owner& matrix) : Factor(matrix.view()) {}
  Factor(const double* first, std::size_t row_count, std::size_t column_count, std::size_t to_next_row,
         std::size_t to_next_column)
      : data(first), rows(row_count), columns(column_count), down(to_next_row), across(to_next_column) {}

  const double* at(std::size_t row, std::size_t column) const { return data + row * down + column * across; }

  const double* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t down;
  std::size_t across;
};

inline Factor transposed(const Factor& a) { return {a.data, a.columns, a.rows, a.across, a.down}; }

/// c = a b, where c overlaps neither. The padding of c is left alone. It is fastest with b not transposed,
/// and with eight or more columns.
void multiply(const Factor& a, const Factor& b, MutableView c);

/// c += a b; each chain starts from the entry of c.
void add_product(const Factor& a, const Factor& b, MutableView c);

}  // namespace etasweep
