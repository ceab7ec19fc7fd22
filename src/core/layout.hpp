// Where each quantity lies in the flat array that holds one point's theory, or one run's values.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/quantity.hpp"

namespace etasweep {

/// One quantity's place: times × rows × columns values, with the last index running fastest.
struct Slot {
  const Quantity* quantity = nullptr;
  std::size_t offset = 0;
  std::size_t times = 1;
  std::size_t rows = 1;
  std::size_t columns = 1;

  std::size_t size() const { return times * rows * columns; }
  std::size_t index(std::size_t time = 0, std::size_t row = 0, std::size_t column = 0) const {
    return offset + (time * rows + row) * columns + column;
  }
};

class Layout {
 public:
  void add(const Quantity& quantity, std::size_t times, std::size_t rows, std::size_t columns);

  std::size_t size() const { return size_; }
  const std::vector<Slot>& slots() const { return slots_; }

  /// Null for a quantity that this study does not keep.
  const Slot* find(std::string_view name) const;
  const Slot& operator[](std::string_view name) const;

 private:
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

/// Rows of values under one layout: one row for theory, a row a run for a simulation. All start as NaN.
class Values {
 public:
  Values(Layout layout, std::size_t rows);

  const Layout& layout() const { return layout_; }
  std::span<double> row(std::size_t row) { return {data_.data() + row * layout_.size(), layout_.size()}; }
  std::vector<double>& data() { return data_; }

  /// One quantity's values in one row, in the order of Slot::index.
  std::span<double> of(std::string_view name, std::size_t row = 0);

  /// Says why a value is NaN, or less than it seems. A repeat is dropped.
  void note(std::string reason);
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  Layout layout_;
  std::vector<std::string> notes_;
  std::vector<double> data_;
};

}  // namespace etasweep
