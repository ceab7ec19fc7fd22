#include "query/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/rounding.hpp"
#include "core/text.hpp"
#include "query/sorting.hpp"

namespace etasweep::query {
namespace {

std::size_t position_in(const std::vector<std::string>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) - names.begin();
}

/// "N is 50, 200", or for many values their ends and those around `near`.
std::string what_there_is(Field& field, double near) {
  constexpr std::size_t most_listed = 12;
  const std::vector<double> levels = field.levels();
  const Column column = field.column();
  const auto spell = [&](std::size_t first, std::size_t end) {
    std::vector<std::string> words;
    for (std::size_t i = first; i < end; ++i) words.push_back(column.text(levels[i]));
    return join(words, ", ");
  };
  if (levels.size() <= most_listed) return fmt::format("{} is {}", field.name(), spell(0, levels.size()));
  const std::size_t above =
      std::lower_bound(levels.begin(), levels.end(), near, value_before) - levels.begin();
  const std::size_t first = std::clamp<std::size_t>(above, 2, levels.size() - 2) - 2;
  return fmt::format("{} has {} values from {} to {}, and the nearest are {}", field.name(), levels.size(),
                     column.text(levels.front()), column.text(levels.back()), spell(first, first + 4));
}

/// The stored values that `wanted` stands for, so that a script's 0.1 + 0.2 and a range's 0.3 are one. There
/// are several only in an archive from before lists were rounded.
std::optional<Interval> stored_values(const std::vector<double>& levels, double wanted) {
  const bool is_stored = std::binary_search(levels.begin(), levels.end(), wanted, value_before);
  const std::vector<double> finite = finite_levels(levels);
  if (!std::isfinite(wanted) || finite.empty())
    return is_stored ? std::optional(Interval{wanted, wanted}) : std::nullopt;
  const auto is_whole = [](double value) { return value == std::floor(value); };
  const double meant = rounded_among(wanted, finite);
  std::optional<Interval> alike;
  std::optional<Interval> close;  // Where the thirteenth digit is a 5, noise decides the twelfth.
  for (const double level : finite) {
    const double distance = std::abs(level - wanted);
    if (distance > 1e-11 * std::max(-finite.front(), finite.back())) continue;
    if (is_stored && distance > 0 && is_whole(level) && is_whole(wanted)) continue;
    if (rounded(level) == rounded(wanted) || rounded_among(level, finite) == meant)
      alike = Interval{alike ? alike->low : level, level};
    if (distance < 1e-11 * std::abs(wanted) && !is_whole(wanted)) close = Interval{level, level};
  }
  return alike ? alike : close;
}

}  // namespace

double Selection::Source::at(const std::vector<std::size_t>& index) const {
  std::size_t offset = 0;
  for (std::size_t axis = 1; axis < index.size(); ++axis) offset += strides[axis] * index[axis];
  return field->at(index[row_axis], offset);
}

Selection::Selection(Fields& fields, const Query& query) : fields_(fields) {
  if (query.runs && !fields.has("run")) {
    throw InputError(fmt::format("study '{}' has no kept runs; run it with runs above 0 and keep: [runs]",
                                 fields.study().name()));
  }
  std::vector<std::string> keys;
  for (const std::string& key : query.sort) {
    descending_.push_back(key.starts_with('-'));
    keys.push_back(key.substr(descending_.back() ? 1 : 0));
  }
  std::vector<std::string> named = query.columns;
  named.insert(named.end(), keys.begin(), keys.end());
  for (const std::string& text : query.where) named.push_back(condition_name(text));
  if (query.runs) named.emplace_back("run");
  choose_axes(named);

  for (const std::string& name : query.columns.empty() ? default_columns() : query.columns) {
    columns_.push_back(source_of(fields[name]));
  }
  for (const std::string& key : keys) columns_.push_back(source_of(fields[key]));
  for (const std::string& text : query.where) add_filter(text);
}

void Selection::choose_axes(const std::vector<std::string>& names) {
  const std::string time = fields_.study().time_name();
  std::vector<std::string> further;
  for (const std::string& name : names) {
    for (const std::string& axis : fields_[name].axes()) {
      if (axis == "run") runs_ = &fields_["runs"];
      if (axis == "point" || axis == "run" || axis == time) continue;
      if (position_in(further, axis) == further.size()) further.push_back(axis);
    }
  }
  axes_.emplace_back("point");
  if (runs_ != nullptr) axes_.emplace_back("run");
  if (!time.empty()) axes_.push_back(time);
  const std::size_t first_further = axes_.size();
  axes_.insert(axes_.end(), further.begin(), further.end());
  for (const std::string& axis : axes_) extents_.push_back(fields_[axis].shape().front());

  for (std::size_t axis = first_further; axis < axes_.size(); ++axis) {
    std::vector<Source>& witnesses = padded_.emplace_back();
    for (const std::string& name : fields_.study().columns()) {
      Field& field = fields_[name];
      const bool has_axis = position_in(field.axes(), axes_[axis]) < field.axes().size();
      if (has_axis && spans(field)) witnesses.push_back(source_of(field));
    }
    if (witnesses.empty()) padded_.pop_back();
  }
}

bool Selection::spans(const Field& field) const {
  return std::all_of(field.axes().begin(), field.axes().end(),
                     [&](const std::string& axis) { return position_in(axes_, axis) < axes_.size(); });
}

// Of the bookkeeping, only the number of runs behind the means is the same whatever the archive's history.
std::vector<std::string> Selection::default_columns() {
  const StudyReader& study = fields_.study();
  std::vector<std::string> names = study.parameters();
  names.insert(names.end(), axes_.begin() + 1, axes_.end());
  if (runs_ == nullptr && fields_.has("runs")) names.emplace_back("runs");
  for (const std::string& result : study.columns()) {
    const std::string name = runs_ == nullptr ? result : fields_[result].attribute("quantity") + "_runs";
    if (fields_.has(name) && spans(fields_[name]) && position_in(names, name) == names.size())
      names.push_back(name);
  }
  return names;
}

Selection::Source Selection::source_of(Field& field) const {
  Source source{.field = &field,
                .row_axis = position_in(axes_, field.axes().front()),
                .strides = std::vector<std::size_t>(axes_.size())};
  std::size_t stride = 1;
  for (std::size_t axis = field.axes().size(); axis-- > 1;) {
    source.strides[position_in(axes_, field.axes()[axis])] = stride;
    stride *= field.shape()[axis];
  }
  return source;
}

// Cheap tests go first, so that text and results are read only where the others pass.
void Selection::add_filter(const std::string& text) {
  Field& field = fields_[condition_name(text)];
  Filter filter{source_of(field), parse_condition(text, field.vocabulary())};
  if (field.is_coordinate() && !field.is_text()) match_stored_values(field, filter.condition);
  std::vector<Filter>& filters =
      field.axes() == std::vector<std::string>{"point"} ? point_filters_ : row_filters_;
  const bool cheap = field.is_coordinate() && !field.is_text();
  filters.insert(cheap ? filters.begin() : filters.end(), std::move(filter));
}

void Selection::match_stored_values(Field& field, Condition& condition) {
  std::vector<double> absent;
  const std::vector<double> levels = field.levels();
  for (Interval& interval : condition.intervals) {
    if (!interval.is_value()) {
      if (const auto stored = stored_values(levels, interval.low))
        interval.low = interval.low_excluded ? stored->high : stored->low;
      if (const auto stored = stored_values(levels, interval.high))
        interval.high = interval.high_excluded ? stored->low : stored->high;
    } else if (const auto stored = stored_values(levels, interval.low)) {
      interval = *stored;
    } else {
      absent.push_back(interval.low);
    }
  }
  if (absent.empty() || condition.negated) return;
  const std::string message = no_such_value(condition, field, absent.front());
  if (absent.size() == condition.intervals.size()) throw InputError(message);
  remarks_.push_back(message);
}

std::string Selection::no_such_value(const Condition& condition, Field& field, double value) const {
  return fmt::format("--where '{}': study '{}' has no {} = {}; there {}", condition.text,
                     fields_.study().name(), field.name(), field.column().text(value),
                     what_there_is(field, value));
}

bool Selection::is_padding(const std::vector<std::size_t>& index) const {
  const auto is_nan = [&](const Source& source) { return std::isnan(source.at(index)); };
  return std::any_of(padded_.begin(), padded_.end(), [&](const std::vector<Source>& witnesses) {
    return std::all_of(witnesses.begin(), witnesses.end(), is_nan);
  });
}

bool Selection::next_in_point(std::vector<std::size_t>& index) const {
  for (std::size_t axis = index.size(); axis-- > 1;) {
    if (++index[axis] < extents_[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

template <class Visitor>
void Selection::scan(Visitor visit) {
  if (std::count(extents_.begin(), extents_.end(), 0) > 0) return;
  std::vector<std::size_t> index(axes_.size());
  const auto pass = [&](const std::vector<Filter>& filters) {
    return std::all_of(filters.begin(), filters.end(),
                       [&](const Filter& filter) { return filter.condition.holds(filter.source.at(index)); });
  };
  for (; index[0] < extents_[0]; ++index[0]) {
    if (!pass(point_filters_)) continue;
    do {
      if (runs_ != nullptr && static_cast<double>(index[1]) >= runs_->at(index[0])) break;
      if (pass(row_filters_) && !is_padding(index) && !visit(index)) return;
    } while (next_in_point(index));
    std::fill(index.begin() + 1, index.end(), 0);
  }
}

Table Selection::table() {
  Table table;
  for (const Source& source : columns_) table.columns.push_back(source.field->column());
  table.for_each_row = [this](const RowVisitor& visit) {
    std::vector<double> row(columns_.size());
    scan([&](const std::vector<std::size_t>& index) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = columns_[i].at(index);
      return visit(row);
    });
  };
  return descending_.empty() ? table : sorted_by_last_columns(table, descending_);
}

std::string Selection::why_no_rows() {
  std::string text = fmt::format("no row of study '{}' matches", fields_.study().name());
  for (const std::vector<Filter>* filters : {&point_filters_, &row_filters_}) {
    for (const auto& [source, condition] : *filters) {
      Field& field = *source.field;
      if (!field.is_coordinate()) continue;
      const Interval& first = condition.intervals.front();
      const std::vector<double> levels = field.levels();
      bool matches = false;
      for (const double level : levels) matches |= condition.holds(level);
      if (!matches && field.is_text() && !condition.negated)
        throw InputError(no_such_value(condition, field, first.low));
      text.append("; ").append(what_there_is(field, std::isinf(first.low) ? first.high : first.low));
    }
  }
  return text;
}

std::vector<std::string> Selection::remarks() {
  Field& status = fields_["status"];
  Field* note = fields_.has("note") ? &fields_["note"] : nullptr;
  notes_ = {};
  std::size_t points = 0;
  std::size_t pending = 0;
  std::size_t failed = 0;
  std::size_t next_point = 0;
  scan([&](const std::vector<std::size_t>& index) {
    if (index[0] < next_point) return true;
    next_point = index[0] + 1;
    ++points;
    pending += status.at(index[0]) == static_cast<double>(Status::pending);
    failed += status.at(index[0]) == static_cast<double>(Status::failed);
    if (note != nullptr) notes_.add_point(note->text_at(index[0]));
    return true;
  });
  std::vector<std::string> remarks = remarks_;
  if (points == 0) remarks.push_back(why_no_rows());
  if (pending > 0) {
    remarks.push_back(
        fmt::format("not finished: {} of {}, with nan or earlier values; --where status=done leaves them out",
                    pending, counted(points, "point")));
  }
  if (failed > 0) {
    remarks.push_back(fmt::format("failed: {} of {}; --where status=failed --columns message shows why",
                                  failed, counted(points, "point")));
  }
  if (notes_.points() > 0) {
    remarks.push_back(fmt::format("with a note: {} of {}; 'etasweep query --columns note' shows each",
                                  notes_.points(), counted(points, "point")));
  }
  return remarks;
}

}  // namespace etasweep::query
