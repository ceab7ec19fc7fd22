// Numbers laid out for vector code: a row for each variable, and in it a lane for each run.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep::simd {

/// Starts an array on a cache line, so that no vector straddles two.
template <class T>
struct CacheAligned {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  CacheAligned() = default;
  template <class Other>
  explicit CacheAligned(const CacheAligned<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, alignment); }
  bool operator==(const CacheAligned&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, CacheAligned<T>>;

/// The length of a row that holds `lanes` lanes: a power of two, and a whole number of vectors. A small
/// ensemble thus pays for few idle lanes.
std::size_t row_width(std::size_t lanes);

/// Rows that follow one another in memory, all zero at first. Lanes from lanes() to width() are padding:
/// vector code may compute anything in them, and they are not saved.
template <class T>
class BasicRows {
 public:
  BasicRows(std::size_t rows, std::size_t lanes)
      : rows_(rows), lanes_(lanes), width_(row_width(lanes)), values_(rows * width_) {}

  std::size_t rows() const { return rows_; }
  std::size_t lanes() const { return lanes_; }
  std::size_t width() const { return width_; }

  T* operator[](std::size_t row) { return values_.data() + row * width_; }
  const T* operator[](std::size_t row) const { return values_.data() + row * width_; }

  /// Rows [first, first + count), with their padding.
  std::span<T> span(std::size_t first, std::size_t count) { return {(*this)[first], count * width_}; }
  std::span<T> span() { return values_; }

  /// The saved form is the same at every vector width.
  void transfer(Transfer& io) {
    for (std::size_t row = 0; row < rows_; ++row) io.raw((*this)[row], lanes_ * sizeof(T));
  }

 private:
  std::size_t rows_;
  std::size_t lanes_;
  std::size_t width_;
  AlignedVector<T> values_;
};

using Rows = BasicRows<double>;

}  // namespace etasweep::simd
