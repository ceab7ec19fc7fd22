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

/// The names that a model's results and their axes may take in an archive, under any measure.
std::vector<std::string> result_names(const Declaration& declared);

/// Whether a study's group in the archive uses the name for something else than a parameter or a result.
bool is_reserved_name(std::string_view name);

}  // namespace etasweep
