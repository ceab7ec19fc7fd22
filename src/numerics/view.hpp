// Rows of numbers in memory that something else owns.
#pragma once

#include <cstddef>
#include <span>

namespace etasweep {

/// Part of a matrix that lives elsewhere, row after row.
template <class Number>
struct BasicView {
  Number* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = 0;

  /// Without its padding.
  std::span<Number> operator[](std::size_t row) const { return {data + row * stride, columns}; }

  BasicView row_range(std::size_t first, std::size_t count) const {
    return {data + first * stride, count, columns, stride};
  }
  BasicView column_range(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }
  BasicView<const Number> constant() const { return {data, rows, columns, stride}; }
};

using View = BasicView<const double>;
using MutableView = BasicView<double>;

}  // namespace etasweep
