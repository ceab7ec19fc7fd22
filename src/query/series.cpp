#include "query/series.hpp"

#include <algorithm>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace etasweep::query {
namespace {

/// The positions of the parameters that follow `leader`, at once or through others.
std::vector<std::size_t> followers_of(Fields& fields, const std::vector<std::string>& names,
                                      std::size_t leader) {
  std::vector<std::size_t> found = {leader};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::vector<std::string> sources = split(fields[names[i]].attribute("tied_to"), ' ');
      if (std::ranges::count(sources, names[found[next]]) > 0 && std::ranges::count(found, i) == 0)
        found.push_back(i);
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace

bool RowOrder::operator()(const std::vector<double>& a, const std::vector<double>& b) const {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), value_before);
}

std::string parameter_meaning(Fields& fields, Role role) {
  const bool has_meanings = !fields.study().attribute("declaration").empty();  // Format 1 has none.
  std::string last;
  for (const std::string& name : fields.study().parameters()) {
    if ((has_meanings ? role_named(fields[name].attribute("meaning")) : with_custom({}, name).role) == role)
      last = name;
  }
  return last;
}

// A list of formulas gives several points at each size. They are told apart by their order, which is sound
// only where every size has as many; elsewhere the tied values must be equal, like all others.
SeriesAlong::SeriesAlong(Fields& fields, const std::string& parameter) {
  const std::vector<std::string> names = fields.study().parameters();
  parameters_ = names.size();
  column_ = static_cast<std::size_t>(std::ranges::find(names, parameter) - names.begin());
  if (column_ < parameters_) tied_ = followers_of(fields, names, column_);
  if (tied_.empty()) return;

  using Points = std::vector<std::vector<double>>;
  std::map<std::vector<double>, std::map<double, Points, decltype(&value_before)>, RowOrder> families;
  for (std::size_t row = 0; row < fields.study().points(); ++row) {
    std::vector<double> point(parameters_);
    for (std::size_t i = 0; i < parameters_; ++i) point[i] = fields[names[i]].at(row);
    std::vector<double> free = point;
    free[column_] = 0;
    for (const std::size_t i : tied_) free[i] = 0;
    families.try_emplace(free, value_before).first->second[point[column_]].push_back(point);
  }
  for (const auto& [free, by_size] : families) {
    const std::size_t formulas = by_size.begin()->second.size();
    if (!std::ranges::all_of(by_size, [&](const auto& entry) { return entry.second.size() == formulas; }))
      continue;
    for (const auto& [size, points] : by_size) {
      for (std::size_t rank = 0; rank < formulas; ++rank) ranks_[points[rank]] = static_cast<double>(rank);
    }
  }
}

std::vector<double> SeriesAlong::key(std::vector<double> row) const {
  const auto ranked = has_ties() ? ranks_.find({row.data(), row.data() + parameters_}) : ranks_.end();
  row[column_] = infinity;
  if (ranked == ranks_.end()) return row;
  for (const std::size_t i : tied_) row[i] = ranked->second;
  return row;
}

std::vector<double> SeriesAlong::shown(std::vector<double> key) const {
  for (const std::size_t i : tied_) key[i] = not_a_number;
  return key;
}

}  // namespace etasweep::query
