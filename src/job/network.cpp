#include "job/network.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "job/grid.hpp"

namespace etasweep::job {
namespace {

/// The bounds of a scalar are those of a diagonal, so whole matrices are left for the model to check.
Parameter entry_of(const Parameter& parameter) {
  return {.name = parameter.name,
          .description = "each entry under network",
          .bounds = parameter.network == NetworkShape::vector ? parameter.bounds : Bounds(),
          .measures = {boundary_measure}};
}

}  // namespace

WrittenArray read_array(const Node& node, const Parameter& parameter, const FormulaReader& formulas,
                        Problems& problems) {
  WrittenArray written{.array = {.name = parameter.name, .rows = node.children().size()}};
  NetworkArray& array = written.array;
  const bool is_matrix = parameter.network == NetworkShape::matrix;
  const auto is_filled_list = [](const Node& list) { return list.is_list() && !list.children().empty(); };
  const std::span<const Node> rows = is_matrix ? node.children() : std::span(&node, 1);
  if (!is_filled_list(node) || !std::all_of(rows.begin(), rows.end(), is_filled_list)) {
    problems.add(node.place, fmt::format("under network, {} must be {}; a single number goes under params",
                                         parameter.name,
                                         is_matrix ? "a list of rows, such as [[1, 0], [0, 1]]"
                                                   : "a list with a number for each unit, such as [1, 0.5]"));
    return written;
  }
  if (is_matrix) array.columns = rows.front().children().size();
  const Parameter entry = entry_of(parameter);
  for (const Node& row : rows) {
    if (is_matrix && row.children().size() != array.columns) {
      problems.add(row.place,
                   fmt::format("this row of {} has {}, but the first has {}; make them equal", parameter.name,
                               counted(row.children().size(), "value"), array.columns));
    }
    if (report_decimal_commas(row, parameter.name, problems)) continue;
    for (const Node& item : row.children()) {
      Axis one{.parameter = &entry};
      read_scalar(item, formulas, one, problems);
      array.values.push_back(one.scalars.empty() ? 0 : one.scalars.front());
      written.formulas.push_back(one.formulas.empty() ? "" : item.text);
    }
  }
  return written;
}

std::vector<Problem> check_own_arrays(const Point& point) {
  std::vector<Problem> problems;
  for (const Parameter& parameter : point.schema()) {
    const auto array = parameter.network == NetworkShape::none ? nullptr : own_array(point, parameter.name);
    if (!array) continue;
    const Parameter entry = entry_of(parameter);
    const auto wrong =
        std::ranges::find_if(array->values, [&](double value) { return !entry.accepts(value); });
    if (wrong == array->values.end()) continue;
    problems.push_back(
        {parameter.name, fmt::format("a formula in {} gives {}, but each entry must be {}", parameter.name,
                                     format_number(*wrong), entry.requirement())});
  }
  return problems;
}

}  // namespace etasweep::job
