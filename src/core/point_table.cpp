#include "core/point_table.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>
#include <utility>

#include "core/parameter.hpp"

namespace etasweep {

std::uint32_t& PointTable::Column::slot_of(double level) {
  const auto bits = std::bit_cast<std::uint64_t>(level);
  std::size_t place = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> std::countl_zero(slots.size() - 1);
  while (slots[place] != 0 && !same_value(levels[slots[place] - 1], level))
    place = (place + 1) & (slots.size() - 1);
  return slots[place];
}

std::uint32_t PointTable::Column::code_of(double value) {
  if (!levels.empty()) {
    const std::uint32_t last = codes.empty() ? 0 : codes.back();
    if (same_value(levels[last], value)) return last;
  }
  const auto canonical = [](double level) { return std::isnan(level) ? not_a_number : level + 0.0; };
  if (slots.size() <= 2 * levels.size()) {
    slots.assign(std::bit_ceil(3 * levels.size() + 4), 0);
    for (std::uint32_t code = 0; code < levels.size(); ++code) slot_of(canonical(levels[code])) = code + 1;
  }
  std::uint32_t& slot = slot_of(canonical(value));
  if (slot == 0) {
    levels.push_back(canonical(value));
    slot = static_cast<std::uint32_t>(levels.size());
  }
  return slot - 1;
}

void PointTable::add(std::span<const double> values) {
  require(values.size() == width(), "a row has one value for each column");
  for (std::size_t c = 0; c < width(); ++c) {
    Column& column = columns_[c];
    const std::uint32_t code = column.code_of(values[c]);
    if (column.levels.size() == 1) continue;
    column.codes.resize(size_);
    column.codes.push_back(code);
  }
  ++size_;
}

std::vector<double> PointTable::row(std::size_t row) const {
  std::vector<double> values(width());
  for (std::size_t c = 0; c < width(); ++c) values[c] = at(row, c);
  return values;
}

std::vector<double> PointTable::levels(std::size_t column) const {
  std::vector<double> sorted = columns_[column].levels;
  std::sort(sorted.begin(), sorted.end(), value_before);
  return sorted;
}

int PointTable::compare(std::size_t row, const PointTable& other, std::size_t other_row) const {
  for (std::size_t c = 0; c < width(); ++c) {
    const double mine = at(row, c);
    const double theirs = other.at(other_row, c);
    if (!same_value(mine, theirs)) return value_before(mine, theirs) ? -1 : 1;
  }
  return 0;
}

// A counting sort by the rank of each row's level, which keeps the order of rows that share one.
void PointTable::Column::sort_stably(std::vector<std::uint32_t>& rows) const {
  std::vector<std::pair<double, std::uint32_t>> sorted(levels.size());
  for (std::uint32_t code = 0; code < levels.size(); ++code) sorted[code] = {levels[code], code};
  const auto numbers =
      std::partition(sorted.begin(), sorted.end(), [](const auto& it) { return std::isnan(it.first); });
  boost::sort::pdqsort_branchless(numbers, sorted.end(),
                                  [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<std::uint32_t> next(levels.size());
  for (const std::uint32_t code : codes) ++next[code];
  std::uint32_t start = 0;
  for (const auto& [level, code] : sorted) start += std::exchange(next[code], start);
  std::vector<std::uint32_t> result(rows.size());
  for (const std::uint32_t row : rows) result[next[codes[row]]++] = row;
  rows = std::move(result);
}

std::vector<std::uint32_t> PointTable::sort_unique() {
  std::vector<std::uint32_t> order(size_);
  std::iota(order.begin(), order.end(), 0);
  const auto before = [this](std::uint32_t a, std::uint32_t b) { return compare(a, *this, b) < 0; };
  std::vector<const Column*> varying;  // The last first.
  for (const Column& column : columns_) {
    if (!column.codes.empty()) varying.insert(varying.begin(), &column);
  }
  if (!std::is_sorted(order.begin(), order.end(), before)) {
    for (const Column* column : varying) column->sort_stably(order);
  }
  const auto differ = [&](std::uint32_t a, std::uint32_t b) {
    return std::ranges::any_of(varying,
                               [&](const Column* column) { return column->codes[a] != column->codes[b]; });
  };

  std::vector<std::uint32_t> position(size_);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    const std::uint32_t old_row = order[i];
    if (kept == 0 || differ(order[kept - 1], old_row)) order[kept++] = old_row;
    position[old_row] = static_cast<std::uint32_t>(kept - 1);
  }
  for (Column& column : columns_) {
    if (column.codes.empty()) continue;
    std::vector<std::uint32_t> codes(kept);
    for (std::size_t i = 0; i < kept; ++i) codes[i] = column.codes[order[i]];
    column.codes = std::move(codes);
  }
  size_ = kept;
  compact();
  return position;
}

void PointTable::compact() {
  for (Column& column : columns_) {
    column.slots = std::vector<std::uint32_t>();
    column.codes.shrink_to_fit();
  }
}

void PointTable::transfer(Transfer& io) {
  io(size_, columns_);
  if (!io.is_reading()) return;
  for (const Column& column : columns_) {
    const auto in_range = [&](std::uint32_t code) { return code < column.levels.size(); };
    const bool whole = column.codes.empty() ? column.levels.size() == std::min<std::uint64_t>(size_, 1)
                                            : column.codes.size() == size_;
    if (!whole || !std::all_of(column.codes.begin(), column.codes.end(), in_range)) {
      throw IoError("a table of points is inconsistent");
    }
  }
}

}  // namespace etasweep
