// The tridiagonal matrix of the reduced engine, and its linear algebra.
#pragma once

#include <array>

#include "models/batch/engines/bidiagonal.hpp"

namespace etasweep::batch {

/// An array that can be read a block beyond either end, where it is 0.
class Strip {
 public:
  void resize(std::size_t size) {
    values_.reserve(32 * block);  // Most runs never need more.
    values_.resize(padded(size) + 2 * block);
  }
  double* data() { return values_.data() + block; }
  const double* data() const { return values_.data() + block; }
  double& operator[](std::size_t i) { return data()[i]; }
  double operator[](std::size_t i) const { return data()[i]; }

  void transfer(Transfer& io) { io(values_); }

 private:
  Vector values_;
};

/// The part of a matrix A that is not 0, with labels y of which only the first two are not 0.
struct Tridiagonal {
  std::size_t rows = 0;
  std::size_t columns = 0;  ///< Differs from the rows by one at most.
  Strip lower;              ///< A[i, i-1]
  Strip diagonal;           ///< A[i, i]
  Strip upper;              ///< A[i, i+1]
  std::array<double, block> labels{};

  std::array<double, 3> row(std::size_t i) const { return {lower[i], diagonal[i], upper[i]}; }
  std::array<double, 3> column(std::size_t j) const {
    return {*(upper.data() + j - 1), diagonal[j], lower[j + 1]};
  }

  void transfer(Transfer& io) { io(lower, diagonal, upper, labels); }
};

/// The w that minimises |y - A w|^2 + decay |w|^2, and the shortest if there are several. Linear in the size.
Strip solve_ridge(const Tridiagonal& matrix, double decay);

/// Whether every eigenvalue of A^T A is below `bound`. Linear in the size.
bool spectrum_below(const Tridiagonal& matrix, double bound);

/// Rotates a tridiagonal matrix to bidiagonal form, following the first axis in the frame.
class BandReduction {
 public:
  bool advance(const Tridiagonal& matrix, Bidiagonal& result, Budget& budget);
  void transfer(Transfer& io) { io(band_); }

 private:
  double& at(std::size_t i, std::size_t j) { return band_[i][j + 1 - i]; }
  void start(const Tridiagonal& matrix, Bidiagonal& result);
  void clear_below(std::size_t column, Bidiagonal& result);
  void clear_beyond(std::size_t row, std::size_t column, Bidiagonal& result);

  std::vector<std::array<double, 5>> band_;  // Row i holds columns i - 1 to i + 3.
};

}  // namespace etasweep::batch
