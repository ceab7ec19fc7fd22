// Arrays in the form that the kernels need.
#pragma once

#include <span>

#include "models/batch/kernels.hpp"
#include "simd/rows.hpp"

namespace etasweep::batch {

using Vector = simd::AlignedVector<double>;

/// For a large array that is used whole: it then takes fewer page faults, and fits the CPU's cache of
/// addresses.
void reserve_in_huge_pages(Vector& values, std::size_t size);

/// Row after row, each padded with zeros to whole blocks.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) : columns_(columns), values_(rows * padded(columns)) {}

  std::size_t rows() const { return values_.empty() ? 0 : values_.size() / stride(); }
  std::size_t columns() const { return columns_; }
  std::size_t stride() const { return padded(columns_); }

  /// With its padding.
  std::span<double> operator[](std::size_t row) { return {&values_[row * stride()], stride()}; }
  std::span<const double> operator[](std::size_t row) const { return {&values_[row * stride()], stride()}; }

  void reserve_rows(std::size_t rows) { reserve_in_huge_pages(values_, rows * stride()); }
  void resize_rows(std::size_t rows) { values_.resize(rows * stride()); }

  void transfer(Transfer& io) { io(columns_, values_); }

 private:
  std::size_t columns_ = 0;
  Vector values_;
};

}  // namespace etasweep::batch
