// Which points of a study lie along one parameter, also where formulas tie others to it, as eta = c/sqrt(N).
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/notation.hpp"
#include "query/fields.hpp"

namespace etasweep::query {

/// The order of rows of values, with NaN first.
struct RowOrder {
  bool operator()(const std::vector<double>& a, const std::vector<double>& b) const;
};

/// The last parameter with this meaning; empty if there is none.
std::string parameter_meaning(Fields& fields, Role role);

class SeriesAlong {
 public:
  SeriesAlong(Fields& fields, const std::string& parameter);

  bool has_ties() const { return !ranks_.empty(); }

  /// The same for all rows of one series. A row begins with the study's parameters; of those, the series' own
  /// becomes inf, and the tied ones give way to the number of their formula.
  std::vector<double> key(std::vector<double> row) const;

  /// A key as it is shown: the tied parameters have no one value, and are NaN.
  std::vector<double> shown(std::vector<double> key) const;

 private:
  std::size_t column_ = 0;
  std::size_t parameters_ = 0;
  std::vector<std::size_t> tied_;
  std::map<std::vector<double>, double, RowOrder> ranks_;  // By point.
};

}  // namespace etasweep::query
