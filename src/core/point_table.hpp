// Many points in little memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep {

/// Rows of parameter values. A column keeps its distinct values once and four bytes a row, or nothing a row
/// while it is constant.
class PointTable {
 public:
  PointTable() = default;
  explicit PointTable(std::size_t width) : columns_(width) {}

  std::size_t size() const { return size_; }
  std::size_t width() const { return columns_.size(); }

  /// Appends a row. -0 is stored as 0.
  void add(std::span<const double> values);

  double at(std::size_t row, std::size_t column) const {
    const Column& values = columns_[column];
    return values.levels[values.codes.empty() ? 0 : values.codes[row]];
  }
  std::vector<double> row(std::size_t row) const;

  /// The distinct values of a column, sorted.
  std::vector<double> levels(std::size_t column) const;

  /// Negative, zero or positive as `row` sorts before, with or after `other_row` of `other`.
  int compare(std::size_t row, const PointTable& other, std::size_t other_row) const;

  /// Sorts the rows and drops repeats. Returns each old row's new position.
  std::vector<std::uint32_t> sort_unique();

  /// Frees the look-up tables that `add` keeps, for a table that is complete.
  void compact();

  void transfer(Transfer& io);

 private:
  struct Column {
    std::vector<double> levels;
    std::vector<std::uint32_t> codes;
    // A hash table of one more than each code, with linear probing. A formula can make every value a level,
    // and a map of nodes would then cost more than all the rest.
    std::vector<std::uint32_t> slots;

    std::uint32_t& slot_of(double level);
    std::uint32_t code_of(double value);
    void sort_stably(std::vector<std::uint32_t>& rows) const;
    void transfer(Transfer& io) { io(levels, codes); }
  };

  std::vector<Column> columns_;
  std::uint64_t size_ = 0;
};

}  // namespace etasweep
