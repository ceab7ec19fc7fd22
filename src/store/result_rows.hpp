// The results of a few consecutive points, in the shape that the archive gives them.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "models/columns.hpp"
#include "store/records.hpp"

namespace etasweep {

/// The size of one point's values in a column. An axis that the column lacks has size 1.
struct Extents {
  std::size_t runs = 1;
  std::size_t times = 1;
  std::size_t rows = 1;
  std::size_t columns = 1;

  /// From the shape of the column's dataset.
  static Extents of(const Column& column, const std::vector<std::size_t>& shape);

  std::size_t size() const { return runs * times * rows * columns; }
  std::size_t index(std::size_t run, std::size_t time, std::size_t row, std::size_t column) const {
    return ((run * times + time) * rows + row) * columns + column;
  }
  bool operator==(const Extents&) const = default;
};

/// For each of `some` times, its position among `all`, or `dropped_time`.
using TimeMap = std::vector<std::size_t>;
inline constexpr std::size_t dropped_time = std::numeric_limits<std::size_t>::max();
TimeMap map_times(const std::vector<double>& some, const std::vector<double>& all);

class ResultRows {
 public:
  ResultRows(std::vector<Column> columns, std::vector<Extents> extents);

  const std::vector<Column>& columns() const { return columns_; }
  std::size_t values_per_point(std::size_t kept_runs) const;

  /// Starts on `points` points that have no values, and room for so many kept runs each.
  void reset(std::size_t points, std::size_t kept_runs);

  double fill_value(std::size_t column) const;

  /// Of a column that has no runs.
  double at(std::size_t point, std::size_t column, std::size_t time, std::size_t row, std::size_t i) const {
    return values_[column][point * extents_[column].size() + extents_[column].index(0, time, row, i)];
  }

  /// All points' values of one column, or nothing if there are none: the archive's fill value then serves.
  std::span<const double> values(std::size_t column) const;

  /// Copies from an archive that may have other runs, times or units.
  void put_stored(std::size_t point, std::size_t column, const double* stored, const Extents& extents,
                  const TimeMap& times);

  void put_theory(std::size_t point, const Layout& layout, const TimeMap& times,
                  const std::vector<double>& theory);
  void put_runs(std::size_t point, const Layout& layout, const TimeMap& times, const Block& block);

  /// The block of the `runs` runs behind the point's stored values: the inverse of put_runs.
  Block stored_runs(std::size_t point, const Layout& layout, const TimeMap& times, std::uint32_t runs,
                    bool kept);

 private:
  void clear(std::size_t point, std::size_t column);

  /// Calls visit(cell in the layout, the column's value for that cell) for one run's worth of a column.
  template <class Visit>
  void for_each_cell(std::size_t point, std::size_t column, std::size_t run, const Layout& layout,
                     const TimeMap& times, Visit visit);

  std::vector<Column> columns_;
  std::vector<Extents> extents_;
  std::vector<std::vector<double>> values_;
};

}  // namespace etasweep
