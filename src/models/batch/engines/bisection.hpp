// The extreme eigenvalues of B^T B for a bidiagonal B, by counting the eigenvalues below trial values.
#pragma once

#include <cstdint>

#include "models/batch/kernels.hpp"

namespace etasweep::batch {

/// The squares of the entries of an upper bidiagonal matrix. The last of `above` lies outside it.
struct SquaredBidiagonal {
  Vector diagonal;
  Vector above;

  void transfer(Transfer& io) { io(diagonal, above); }
};

/// Finds the largest eigenvalue, or the smallest that is not 0, to the last bit. Plain data, so it can be
/// saved.
///
/// In the bidiagonal form of a random matrix the extreme eigenvectors live in the first n^(1/3) or so rows.
/// So the search runs on those alone, and a single pass over all rows confirms it or sends it on with all of
/// them.
class ExtremeEigenvalue {
 public:
  enum class End : std::uint8_t { highest, lowest };

  /// `whole_size` is that of the matrix whose first rows it will be given, if it is not given all.
  explicit ExtremeEigenvalue(End end, double whole_size = 0) : end_(end), whole_size_(whole_size) {}

  bool advance(const SquaredBidiagonal& matrix, Budget& budget);
  double value() const;

 private:
  // Positive doubles are ordered as their bits are, and dividing an interval of bits needs no scale.
  struct Bracket {
    std::uint64_t below = 0;
    std::uint64_t at_or_above = 0;
  };

  void start(const SquaredBidiagonal& matrix);
  void narrow(const SquaredBidiagonal& matrix, std::uint64_t first, std::uint64_t stride);

  End end_;
  double whole_size_;
  std::size_t rows_ = 0;  // In use.
  double nullity_ = 0;
  Bracket whole_;
  Bracket bracket_;
};

}  // namespace etasweep::batch
