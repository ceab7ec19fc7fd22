// The result columns that follow from a model's quantities.
#pragma once

#include <string>
#include <vector>

#include "models/study.hpp"

namespace etasweep {

enum class Statistic { theory, mean, sem, median, fraction, count, runs, squares };

std::string statistic_name(Statistic statistic);

struct Column {
  std::string name;
  const Quantity* quantity = nullptr;
  Statistic statistic = Statistic::theory;

  std::string long_name() const;

  /// False for X_count, X_runs and X_squares, which tables leave out.
  bool is_result() const { return statistic < Statistic::count; }
};

/// In declared order.
std::vector<Column> result_columns(const StudyHeader& study);

}  // namespace etasweep
