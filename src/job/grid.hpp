// The values of one parameter: scalars, ranges, and lists of both.
#pragma once

#include <optional>
#include <vector>

#include "core/parameter.hpp"
#include "job/tree.hpp"

namespace etasweep::job {

/// Value i is from + i·step, or from·exp(i·step) if logarithmic, rounded to 12 significant digits.
struct Range {
  double from = 0;
  double step = 0;
  double count = 1;  ///< A double, since it is compared with the limits only later.
  bool logarithmic = false;

  double at(double index) const;
};

/// Ranges stay unexpanded until the size of the whole grid is known.
struct Axis {
  const Parameter* parameter = nullptr;
  Place place;
  std::vector<double> scalars;
  std::vector<Range> ranges;

  /// Repeats included.
  double count() const;

  /// Sorted and distinct.
  std::vector<double> values() const;
};

/// Leaves out the values that it reports.
Axis read_axis(const Node& node, const Parameter& parameter, Problems& problems);

/// A scalar that the parameter accepts.
std::optional<double> read_value(const Node& node, const Parameter& parameter, Problems& problems);

/// Reports a list such as [0,5, 1,5], whose commas seem to be of two kinds.
bool report_decimal_commas(const Node& list, std::string_view name, Problems& problems);

}  // namespace etasweep::job
