#include "store/point_note.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "archive/notes.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

struct Census {
  std::size_t undefined = 0;
  std::size_t not_finite = 0;
  std::size_t zero = 0;
  std::size_t positive = 0;
  std::size_t below_runs = 0;
};

Census census_of(const NotedValues& values, std::size_t column) {
  const Quantity& quantity = *values.rows.columns()[column].quantity;
  const auto extent = [&](std::size_t axis) {
    return axis < quantity.dimensions.size() ? values.header.extent(quantity.dimensions[axis], values.point)
                                             : 1;
  };
  const std::size_t rows = extent(0);
  const std::size_t columns = extent(1);
  Census census;
  for (std::size_t time = 0; time < (quantity.over_time ? values.times.size() : 1); ++time) {
    const std::size_t own_time = quantity.over_time ? values.times[time] : 0;
    for (std::size_t cell = 0; own_time != dropped_time && cell < rows * columns; ++cell) {
      const double value = values.rows.at(values.index, column, own_time, cell / columns, cell % columns);
      census.undefined += std::isnan(value);
      census.not_finite += !std::isfinite(value);
      census.zero += value == 0;
      census.positive += value > 0;
      census.below_runs += value < values.runs;
    }
  }
  return census;
}

void note_names(PointNote& note, const char* wording, const std::vector<std::string>& names) {
  if (names.empty()) return;
  append_note(note.text, fmt::format(fmt::runtime(wording), "'" + join(names, "', '") + "'"));
}

void note_runs(PointNote& note, const NotedValues& values) {
  const std::vector<Column>& columns = values.rows.columns();
  std::vector<std::string> absent;
  std::vector<std::string> gapped;
  std::vector<std::string> partial;
  std::vector<std::string> infinite;
  std::vector<std::string> censored;
  bool has_diverged = false;
  Census mean;  // It comes before its count.
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const Quantity& quantity = *columns[c].quantity;
    if (columns[c].statistic == Statistic::mean) {
      mean = census_of(values, c);
    } else if (columns[c].statistic == Statistic::count) {
      const Census count = census_of(values, c);
      if (count.below_runs > count.zero) {
        partial.push_back(quantity.name);
      } else if (count.zero > 0) {
        (count.positive == 0 ? absent : gapped).push_back(quantity.name);
      }
      if (mean.not_finite > count.zero) infinite.push_back(quantity.name);
    } else if (columns[c].statistic == Statistic::fraction) {
      const Census fraction = census_of(values, c);
      if (fraction.undefined > 0) absent.push_back(quantity.name);
      if (fraction.positive == 0) continue;
      has_diverged |= with_custom(quantity.notation, quantity.name).role == Role::divergence;
      for (const Column& other : columns) {
        if (other.statistic == Statistic::mean && other.quantity->censored_by == quantity.name)
          censored.push_back(other.name);
      }
    }
  }
  if (has_diverged && !(absent.empty() && gapped.empty() && partial.empty())) {
    append_note(note.text, "runs that diverged are left out of the means");
  } else {
    note_names(note, "no run gave a value for {}", absent);
    note_names(note, "there are times or units at which no run gave {}", gapped);
    note_names(note, "some runs gave no value for {}, and are left out of the mean", partial);
  }
  note_names(note, "a run gave an infinite {}, which leaves no standard error", infinite);
  note_names(note, "some runs were censored, which leaves only a lower bound in {}", censored);
  if (values.runs == 1) append_note(note.text, "a single run gives no standard error");
}

}  // namespace

void note_values(PointNote& note, const NotedValues& values) {
  const std::vector<Column>& columns = values.rows.columns();
  std::vector<std::string> unexplained;
  for (std::size_t c = 0; c < columns.size() && note.from_theory == 0; ++c) {
    if (columns[c].statistic == Statistic::theory && census_of(values, c).undefined > 0)
      unexplained.push_back(columns[c].name);
  }
  note_names(note, "the model gave no reason for the NaN in {}", unexplained);
  if (values.runs > 0) note_runs(note, values);
}

}  // namespace etasweep
