#include "job/goals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "job/keys.hpp"
#include "models/columns.hpp"

namespace etasweep::job {
namespace {

Role role_of(const Quantity& quantity) { return with_custom(quantity.notation, quantity.name).role; }

bool is_measured(const Column& column) {
  return column.statistic == Statistic::mean || column.statistic == Statistic::fraction;
}

/// A column by its own name, or a measured one by its quantity's. Null after reporting an unknown name.
const Column* column_named(const std::string& word, const std::vector<Column>& columns, const Place& place,
                           const StudyHeader& header, Problems& problems) {
  Names names;
  for (const Column& column : columns) {
    if (column.name == word || (is_measured(column) && column.quantity->name == word)) return &column;
    if (is_measured(column) || column.statistic == Statistic::theory) names.push_back(column.name);
  }
  if (const std::optional<std::string> name = match_name(word, names))
    return &*std::ranges::find(columns, *name, &Column::name);
  problems.add(place, fmt::format("unknown column '{}' for measure {}{}", excerpt(word), header.measure,
                                  hint_or_list(word, "columns", names)));
  return nullptr;
}

}  // namespace

std::optional<strategy::Tolerance> read_tolerance(const Node& node, std::string_view what,
                                                  Problems& problems) {
  constexpr double least_share = 1e-10;
  const bool relative = node.text.ends_with('%');
  const double number = parse_number(trim(std::string_view(node.text).substr(0, node.text.size() - relative)))
                            .value_or(not_a_number);
  const double amount = relative ? number / 100 : number;
  if (relative ? amount >= least_share && amount < 1 : amount > 0 && amount < infinity)
    return strategy::Tolerance{amount, relative};
  problems.add(node.place,
               fmt::format("{} is {}, but must be a number above 0, or a percentage from 1e-8% to under "
                           "100%, such as 0.001 or 0.5%",
                           what, node.shown()));
  return std::nullopt;
}

void read_precision(const Node& node, const StudyHeader& header, Adaptation& adaptation, Problems& problems) {
  if (!node.is_map() || node.children().empty()) {
    problems.add(node.place,
                 fmt::format("precision is {}, but must give quantities their standard errors, as in "
                             "{{eta_c: 0.2%}}",
                             node.is_map() ? "empty" : node.shown()));
    return;
  }
  const std::vector<Column> columns = result_columns(header);
  for (const Node& entry : node.children()) {
    if (report_split_number(entry, problems)) continue;
    const Column* column = column_named(entry.key, columns, entry.key_place, header, problems);
    const auto tolerance = read_tolerance(entry, "the precision of " + excerpt(entry.key), problems);
    if (column != nullptr && !is_measured(*column) && column->statistic != Statistic::sem) {
      problems.add(entry.key_place,
                   fmt::format("{} has no standard error that runs could lessen; name a quantity "
                               "that is measured",
                               column->name));
    } else if (column != nullptr && tolerance) {
      adaptation.precision.push_back({column->quantity->name, *tolerance});
    }
  }
}

std::optional<ColumnGoal> read_goal(const Node& node, bool extremes, const StudyHeader& header,
                                    Adaptation& adaptation, Problems& problems) {
  ColumnGoal goal{.level = not_a_number};
  std::string name;
  const std::vector<std::string> sides = split(node.text, '=');
  const std::vector<std::string> words = split(node.text, ' ');
  if (sides.size() == 2) {
    name = trim(sides[0]);
    goal.level = parse_number(trim(sides[1])).value_or(not_a_number);
  } else if (extremes && words.size() == 2 && contains({"min", "max"}, to_lower(words[0]))) {
    name = words[1];
    goal = {.aim = to_lower(words[0]) == "min" ? strategy::Aim::minimum : strategy::Aim::maximum};
  }
  if (!std::isfinite(goal.level)) {
    problems.add(node.place, fmt::format("'{}' is {}, but must be COLUMN = NUMBER{}", node.key, node.shown(),
                                         extremes ? ", min COLUMN or max COLUMN" : ""));
    return std::nullopt;
  }

  const std::vector<Column> columns = result_columns(header);
  const Column* column = column_named(name, columns, node.place, header, problems);
  if (column == nullptr) return std::nullopt;
  const Quantity& quantity = *column->quantity;
  const bool is_share = quantity.ensemble == Ensemble::fraction || role_of(quantity) == Role::probability;
  std::string fault;
  if (!is_measured(*column) && column->statistic != Statistic::theory)
    fault = "is no mean, fraction or theory";
  if (!quantity.dimensions.empty()) fault = "has a value for each " + quantity.dimensions.front();
  if (is_share && (goal.level < 0 || goal.level > 1)) fault = "lies between 0 and 1";
  if (!fault.empty()) {
    problems.add(node.place,
                 fmt::format("'{}' is {}, but {} {}", node.key, node.shown(), column->name, fault));
    return std::nullopt;
  }

  adaptation.quantity = quantity.name;
  adaptation.by_theory = !is_measured(*column);
  for (const Quantity* other : header.quantities()) {
    const bool applies = !adaptation.by_theory && !is_share && other->ensemble != Ensemble::none;
    if (applies && other != &quantity && role_of(*other) == Role::divergence)
      adaptation.divergence = other->name;
  }
  adaptation.quest.goal = goal.aim == strategy::Aim::crossing
                              ? fmt::format("{} = {}", column->name, format_number(goal.level))
                              : fmt::format("{} {}", to_lower(words[0]), column->name);
  return goal;
}

}  // namespace etasweep::job
