#include "models/widening.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/point.hpp"

namespace etasweep {
namespace {

template <class Named>
auto find_named(Named& list, const std::string& name) {
  return std::ranges::find_if(list, [&](const auto& item) { return item.name == name; });
}

template <class Named>
void append_missing(std::vector<Named>& list, const std::vector<Named>& more) {
  for (const Named& item : more) {
    if (find_named(list, item.name) == list.end()) list.push_back(item);
  }
}

void append_missing_words(std::vector<std::string>& words, const std::vector<std::string>& more) {
  for (const std::string& word : more) {
    if (std::ranges::find(words, word) == words.end()) words.push_back(word);
  }
}

bool same_meaning(const Parameter& a, const Parameter& b) {
  const std::size_t shared = std::min(a.choices.size(), b.choices.size());
  return a.is_number() == b.is_number() && a.is_var == b.is_var && a.is_time == b.is_time &&
         a.default_from == b.default_from && same_value(a.default_value, b.default_value) &&
         std::equal(a.choices.data(), a.choices.data() + shared, b.choices.data());
}

// The order of the parameters that both have is the order of the stored points, and so must stay.
void unite_parameters(std::vector<Parameter>& all, const std::vector<Parameter>& older) {
  std::size_t next = 0;
  for (const Parameter& old : older) {
    auto same = find_named(all, old.name);
    if (same == all.end()) same = all.insert(all.begin() + static_cast<std::ptrdiff_t>(next), old);
    same->texts.insert(old.texts.begin(), old.texts.end());
    append_missing_words(same->choices, old.choices);
    append_missing_words(same->tied_to, old.tied_to);
    next = static_cast<std::size_t>(same - all.begin()) + 1;
  }
  const auto vars =
      std::stable_partition(all.begin(), all.end(), [](const Parameter& each) { return !each.is_var; });
  std::ranges::sort(vars, all.end(), {}, &Parameter::name);
}

bool same_columns(const Measure& a, const Measure& b) {
  const auto columns = [](const Quantity& it) {
    return std::tie(it.name, it.theory, it.ensemble, it.over_time);
  };
  return std::ranges::equal(a.quantities, b.quantities, {}, columns, columns);
}

}  // namespace

bool has_other_file(const Declaration& older, const Declaration& newer) {
  return !older.fingerprints.empty() && !newer.fingerprints.empty() &&
         std::ranges::find_first_of(older.fingerprints, newer.fingerprints) == older.fingerprints.end();
}

std::vector<std::string> incompatibilities(const Declaration& older, const Declaration& newer) {
  std::vector<std::string> found;
  auto last = newer.parameters.begin();
  for (const Parameter& old : older.parameters) {
    const auto same = find_named(newer.parameters, old.name);
    if (same == newer.parameters.end()) continue;
    if (!same_meaning(old, *same)) {
      found.push_back(fmt::format("{} has another type or default than it had", old.name));
    } else if (same < last) {
      found.push_back(fmt::format("{} has another place among the parameters than it had", old.name));
    }
    last = same;
  }
  // A release that adds a quantity raises its revision. A user's file has none to raise.
  for (const Measure& measure : older.measures) {
    const Measure* same = newer.measure(measure.name);
    if (same != nullptr && !older.fingerprints.empty() && !same_columns(measure, *same))
      found.emplace_back("the model has other quantities than it had");
  }
  return found;
}

Declaration united(const Declaration& older, Declaration newer) {
  newer.revision = std::max(older.revision, newer.revision);
  unite_parameters(newer.parameters, older.parameters);
  for (Measure& measure : newer.measures) {
    if (const Measure* old = older.measure(measure.name)) append_missing(measure.quantities, old->quantities);
  }
  append_missing(newer.dimensions, older.dimensions);
  append_missing(newer.engines, older.engines);
  append_missing_words(newer.fingerprints, older.fingerprints);
  return newer;
}

std::vector<std::string> names_of(const std::vector<Parameter>& schema) {
  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Parameter& parameter : schema) names.push_back(parameter.name);
  return names;
}

PointWidener::PointWidener(const std::vector<Parameter>& schema, const std::vector<std::string>& names)
    : schema_(schema), position_(schema.size()) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t index = find_parameter(schema_, names[i]);
    if (index == schema_.size()) throw IoError(fmt::format("the parameter {} is not declared", names[i]));
    position_[index] = i;
  }
}

std::vector<double> PointWidener::operator()(const std::vector<double>& given) const {
  std::vector<double> values;
  values.reserve(schema_.size());
  for (std::size_t i = 0; i < schema_.size(); ++i) {
    const std::optional<std::size_t> position = position_[i];
    values.push_back(position ? given[*position] : default_of(schema_, i, values));
  }
  return values;
}

WidePoints::WidePoints(const PointTable& points, const std::vector<std::string>& names,
                       const std::vector<Parameter>& schema)
    : points_(points) {
  if (names == names_of(schema)) return;
  PointTable& table = widened_.emplace(schema.size());
  const PointWidener widen(schema, names);
  for (std::size_t row = 0; row < points.size(); ++row) table.add(widen(points.row(row)));
  table.compact();
}

}  // namespace etasweep
