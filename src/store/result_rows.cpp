#include "store/result_rows.hpp"

#include <algorithm>

namespace etasweep {

Extents Extents::of(const Column& column, const std::vector<std::size_t>& shape) {
  std::size_t axis = 1;
  const auto take = [&](bool present) { return present ? shape.at(axis++) : 1; };
  return {.runs = take(column.statistic == Statistic::runs),
          .times = take(column.quantity->over_time),
          .rows = take(!column.quantity->dimensions.empty()),
          .columns = take(column.quantity->dimensions.size() > 1)};
}

TimeMap map_times(const std::vector<double>& some, const std::vector<double>& all) {
  TimeMap positions;
  for (const double time : some) {
    const auto found = std::lower_bound(all.begin(), all.end(), time);
    positions.push_back(found != all.end() && *found == time ? found - all.begin() : dropped_time);
  }
  return positions;
}

ResultRows::ResultRows(std::vector<Column> columns, std::vector<Extents> extents)
    : columns_(std::move(columns)), extents_(std::move(extents)), values_(columns_.size()) {}

std::size_t ResultRows::values_per_point(std::size_t kept_runs) const {
  std::size_t total = 0;
  for (std::size_t c = 0; c < columns_.size(); ++c)
    total +=
        extents_[c].size() / extents_[c].runs * (columns_[c].statistic == Statistic::runs ? kept_runs : 1);
  return total;
}

double ResultRows::fill_value(std::size_t column) const {
  return columns_[column].statistic == Statistic::count ? 0 : not_a_number;
}

void ResultRows::reset(std::size_t points, std::size_t kept_runs) {
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (columns_[c].statistic == Statistic::runs) extents_[c].runs = kept_runs;
    values_[c].assign(points * extents_[c].size(), fill_value(c));
  }
}

void ResultRows::clear(std::size_t point, std::size_t column) {
  const std::size_t size = extents_[column].size();
  std::fill_n(values_[column].data() + point * size, size, fill_value(column));
}

std::span<const double> ResultRows::values(std::size_t column) const {
  const auto is_fill = [fill = fill_value(column)](double value) { return same_value(value, fill); };
  if (std::all_of(values_[column].begin(), values_[column].end(), is_fill)) return {};
  return values_[column];
}

void ResultRows::put_stored(std::size_t point, std::size_t column, const double* stored,
                            const Extents& extents, const TimeMap& times) {
  const Extents& own = extents_[column];
  double* target = values_[column].data() + point * own.size();
  if (extents == own && std::ranges::find(times, dropped_time) == times.end()) {
    std::copy_n(stored, own.size(), target);
    return;
  }
  for (std::size_t run = 0; run < std::min(extents.runs, own.runs); ++run) {
    for (std::size_t time = 0; time < extents.times; ++time) {
      const std::size_t own_time = columns_[column].quantity->over_time ? times.at(time) : 0;
      if (own_time == dropped_time) continue;
      for (std::size_t row = 0; row < std::min(extents.rows, own.rows); ++row) {
        std::copy_n(stored + extents.index(run, time, row, 0), std::min(extents.columns, own.columns),
                    target + own.index(run, own_time, row, 0));
      }
    }
  }
}

template <class Visit>
void ResultRows::for_each_cell(std::size_t point, std::size_t column, std::size_t run, const Layout& layout,
                               const TimeMap& times, Visit visit) {
  const Quantity* quantity = columns_[column].quantity;
  const Extents& extents = extents_[column];
  double* target = values_[column].data() + point * extents.size();
  for (const Slot& slot : layout.slots()) {
    if (slot.quantity != quantity) continue;
    for (std::size_t time = 0; time < slot.times; ++time) {
      const std::size_t own_time = quantity->over_time ? times[time] : 0;
      for (std::size_t row = 0; row < slot.rows; ++row) {
        for (std::size_t i = 0; i < slot.columns; ++i) {
          visit(slot.index(time, row, i), target[extents.index(run, own_time, row, i)]);
        }
      }
    }
  }
}

void ResultRows::put_theory(std::size_t point, const Layout& layout, const TimeMap& times,
                            const std::vector<double>& theory) {
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (columns_[c].statistic != Statistic::theory) continue;
    clear(point, c);
    for_each_cell(point, c, 0, layout, times, [&](std::size_t cell, double& value) {
      value = std::isnan(theory[cell]) ? not_a_number : theory[cell];  // One NaN, whatever its sign was.
    });
  }
}

void ResultRows::put_runs(std::size_t point, const Layout& layout, const TimeMap& times, const Block& block) {
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const Statistic statistic = columns_[c].statistic;
    if (statistic == Statistic::theory) continue;
    clear(point, c);
    const std::size_t runs = statistic == Statistic::runs ? block.end : 1;
    for (std::size_t run = 0; run < runs; ++run) {
      for_each_cell(point, c, run, layout, times, [&](std::size_t cell, double& value) {
        if (statistic == Statistic::mean || statistic == Statistic::fraction) value = block.mean_at(cell);
        if (statistic == Statistic::sem) value = block.sem_at(cell);
        if (statistic == Statistic::median) value = block.median_at(cell);
        if (statistic == Statistic::count) value = block.count[cell];
        if (statistic == Statistic::squares && !std::isnan(block.sem_at(cell))) value = block.squares[cell];
        if (statistic == Statistic::runs) value = block.runs[run * layout.size() + cell];
      });
    }
  }
}

Block ResultRows::stored_runs(std::size_t point, const Layout& layout, const TimeMap& times,
                              std::uint32_t runs, bool kept) {
  const std::size_t cells = layout.size();
  Block block{.end = runs,
              .count = std::vector<double>(cells, runs),
              .mean = std::vector<double>(cells),
              .squares = std::vector<double>(cells)};
  if (kept) block.runs.assign(runs * cells, not_a_number);
  std::vector<double> sem(cells);
  std::vector<double> squares(cells, not_a_number);
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const Statistic statistic = columns_[c].statistic;
    for (std::size_t run = 0; run < (statistic == Statistic::runs ? runs : 1); ++run) {
      for_each_cell(point, c, run, layout, times, [&](std::size_t cell, double value) {
        if (statistic == Statistic::mean || statistic == Statistic::fraction) block.mean[cell] = value;
        if (statistic == Statistic::sem) sem[cell] = value;
        if (statistic == Statistic::squares) squares[cell] = value;
        if (statistic == Statistic::count) block.count[cell] = value;
        if (statistic == Statistic::runs) block.runs[run * cells + cell] = value;
      });
    }
  }
  for (std::size_t cell = 0; cell < cells; ++cell)
    block.restore(cell, block.count[cell], block.mean[cell], sem[cell], squares[cell]);
  return block;
}

}  // namespace etasweep
