// A dense matrix that is light enough for headers. linear_algebra.hpp has the decompositions.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "numerics/view.hpp"

namespace etasweep {

class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  /// Zero but for `value` at each (i, i).
  static Matrix diagonal(std::size_t rows, std::size_t columns, double value) {
    Matrix matrix(rows, columns);
    for (std::size_t i = 0; i < rows && i < columns; ++i) matrix(i, i) = value;
    return matrix;
  }

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }

  double& operator()(std::size_t row, std::size_t column) { return values_[row * columns_ + column]; }
  double operator()(std::size_t row, std::size_t column) const { return values_[row * columns_ + column]; }

  /// Row after row.
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }

  View view() const { return {values_.data(), rows_, columns_, columns_}; }
  MutableView view() { return {values_.data(), rows_, columns_, columns_}; }

  bool operator==(const Matrix&) const = default;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<double> values_;
};

}  // namespace etasweep
