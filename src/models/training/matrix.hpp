// Arrays in the form that the kernels need.
#pragma once

#include <span>

#include "numerics/view.hpp"
#include "simd/rows.hpp"

namespace etasweep::training {

/// The widest vector, in doubles.
inline constexpr std::size_t block = 8;

constexpr std::size_t padded(std::size_t size) { return (size + block - 1) / block * block; }

using Vector = simd::AlignedVector<double>;

/// For a large array that is used whole: it then takes fewer page faults, and fits the CPU's cache of
/// addresses.
void reserve_in_huge_pages(Vector& values, std::size_t size);

using etasweep::BasicView;
using etasweep::MutableView;
using etasweep::View;

/// Row after row, each padded with zeros to whole blocks.
class PaddedMatrix {
 public:
  PaddedMatrix() = default;
  PaddedMatrix(std::size_t rows, std::size_t columns) : columns_(columns), values_(rows * padded(columns)) {}

  std::size_t rows() const { return values_.empty() ? 0 : values_.size() / stride(); }
  std::size_t columns() const { return columns_; }
  std::size_t stride() const { return padded(columns_); }

  /// With its padding.
  std::span<double> operator[](std::size_t row) { return {&values_[row * stride()], stride()}; }
  std::span<const double> operator[](std::size_t row) const { return {&values_[row * stride()], stride()}; }

  View view() const { return {values_.data(), rows(), columns_, stride()}; }
  MutableView view() { return {values_.data(), rows(), columns_, stride()}; }

  /// All rows, with their padding.
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }

  void reserve_rows(std::size_t rows) { reserve_in_huge_pages(values_, rows * stride()); }
  void resize_rows(std::size_t rows) { values_.resize(rows * stride()); }

  void transfer(Transfer& io) { io(columns_, values_); }

 private:
  std::size_t columns_ = 0;
  Vector values_;
};

}  // namespace etasweep::training
