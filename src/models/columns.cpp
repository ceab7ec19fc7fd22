#include "models/columns.hpp"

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

}  // namespace etasweep
