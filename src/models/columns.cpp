#include "models/columns.hpp"

#include <set>

#include "models/network_text.hpp"

namespace etasweep {

std::string statistic_name(Statistic statistic) {
  constexpr const char* names[] = {"theory", "mean", "sem", "median", "fraction", "count", "runs", "squares"};
  return names[static_cast<int>(statistic)];
}

std::string Column::long_name() const {
  constexpr const char* endings[] = {", theory",
                                     ", mean over runs",
                                     ", standard error of the mean",
                                     ", median over runs",
                                     "",
                                     ", runs in the mean",
                                     ", each run",
                                     ", sum of squared deviations from the mean"};
  return quantity->description + endings[static_cast<int>(statistic)];
}

std::vector<Column> result_columns(const StudyHeader& study) {
  std::vector<Column> columns;
  for (const Quantity* quantity : study.quantities()) {
    const auto add = [&](std::initializer_list<Statistic> statistics) {
      for (const Statistic statistic : statistics) {
        columns.push_back({quantity->name + "_" + statistic_name(statistic), quantity, statistic});
      }
    };
    if (quantity->theory) columns.push_back({quantity->theory_column(), quantity, Statistic::theory});
    if (quantity->ensemble == Ensemble::fraction)
      columns.push_back({quantity->name, quantity, Statistic::fraction});
    if (quantity->ensemble != Ensemble::mean) continue;
    add({Statistic::mean, Statistic::sem, Statistic::count, Statistic::squares});
    if (study.keeps("runs")) add({Statistic::median, Statistic::runs});
  }
  return columns;
}

std::vector<std::string> result_names(const Declaration& declared) {
  std::vector<std::string> names;
  for (const Measure& measure : declared.measures) {
    for (const Quantity& quantity : measure.quantities) {
      names.push_back(quantity.ensemble == Ensemble::fraction ? quantity.name : quantity.theory_column());
      for (const char* ending : {"_mean", "_sem", "_median", "_count", "_runs"})
        names.push_back(quantity.name + ending);
    }
  }
  for (const Dimension& dimension : declared.dimensions) names.push_back(dimension.name);
  return names;
}

bool is_reserved_name(std::string_view name) {
  static const std::set<std::string_view> reserved = {
      "point", "run",      "runs",       "runs_wanted", "status",           "message",         "engine",
      "note",  "revision", "invocation", "network",     "unfinished",       "theory_revision", "recorded",
      "found", "outcome",  "remark",     "runs_used",   "note_from_theory", network_text_name};
  return reserved.contains(name);
}

}  // namespace etasweep
