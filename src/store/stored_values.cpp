#include "store/stored_values.hpp"

#include <algorithm>
#include <map>

#include "core/rounding.hpp"
#include "models/widening.hpp"

namespace etasweep {
namespace {

/// For each stored value with rounding noise, the one that the job has in its place.
using Respelling = std::map<double, double>;

Respelling respelling(const std::vector<double>& stored, const std::vector<double>& asked) {
  const std::vector<double> levels = finite_levels(stored);
  const std::vector<double> wanted = finite_levels(asked);
  Respelling found;
  for (const double level : levels) {
    if (std::ranges::binary_search(wanted, level)) continue;
    for (const double meant : {rounded(level), rounded_among(level, levels)}) {
      if (std::ranges::binary_search(wanted, meant)) found.emplace(level, meant);
    }
  }
  return found;
}

void adopt_times(const std::vector<double>& stored, std::vector<double>& times) {
  std::vector<double> adopted;
  std::vector<double> replaced;
  for (const auto& [time, meant] : respelling(stored, times)) {
    adopted.push_back(time);
    if (!std::ranges::binary_search(stored, meant)) replaced.push_back(meant);
  }
  std::ranges::sort(replaced);
  std::erase_if(times, [&](double time) { return std::ranges::binary_search(replaced, time); });
  times = united(times, adopted);
}

std::optional<std::size_t> row_of(const PointTable& sorted, const std::vector<double>& values) {
  PointTable one(values.size());
  one.add(values);
  std::size_t low = 0;
  for (std::size_t high = sorted.size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    const int order = sorted.compare(middle, one, 0);
    if (order == 0) return middle;
    (order < 0 ? low : high) = order < 0 ? middle + 1 : middle;
  }
  return std::nullopt;
}

template <class T>
void rearrange(std::vector<T>& values, const std::vector<std::size_t>& from,
               const std::vector<std::uint32_t>& to) {
  if (values.empty()) return;
  std::vector<T> moved(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) moved[to[i]] = values[from[i]];
  values = std::move(moved);
}

// A point of the job stands for all its stored twins, so that none of them stays unfinished.
void adopt_points(const PointTable& stored, Study& study) {
  std::vector<Respelling> columns(stored.width());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (study.header.schema()[c].type == ParameterType::real)
      columns[c] = respelling(stored.levels(c), study.points.levels(c));
  }
  if (std::ranges::all_of(columns, &Respelling::empty)) return;

  PointTable points(stored.width());
  std::vector<std::size_t> origins;
  std::vector<bool> is_replaced(study.points.size());
  for (std::size_t row = 0; row < stored.size(); ++row) {
    std::vector<double> meant = stored.row(row);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (std::isnan(meant[c])) continue;
      if (const auto found = columns[c].find(meant[c]); found != columns[c].end()) meant[c] = found->second;
    }
    if (const std::optional<std::size_t> asked = row_of(study.points, meant)) {
      points.add(stored.row(row));
      origins.push_back(*asked);
      is_replaced[*asked] = true;
    }
  }
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    if (is_replaced[row]) continue;
    points.add(study.points.row(row));
    origins.push_back(row);
  }
  const std::vector<std::uint32_t> rows = points.sort_unique();
  points.compact();
  study.points = std::move(points);
  rearrange(study.runs, origins, rows);
  rearrange(study.engines, origins, rows);
  rearrange(study.origins, origins, rows);
}

}  // namespace

void adopt_stored_values(const Catalog& catalog, Study& study) {
  const auto found = catalog.studies.find(study.header.name);
  if (found == catalog.studies.end() || !differences(found->second.header, study.header).empty()) return;
  const StudyState& stored = found->second;
  adopt_times(stored.header.times, study.header.times);
  const std::vector<std::string> names = names_of(stored.header.schema());
  const auto is_declared = [&](const std::string& name) {
    return find_parameter(study.header.schema(), name) < study.header.schema().size();
  };
  if (std::ranges::all_of(names, is_declared))
    adopt_points(*WidePoints(stored.points, names, study.header.schema()), study);
}

}  // namespace etasweep
