// The values of one parameter: scalars, formulas, ranges, and lists of those.
#pragma once

#include <optional>
#include <vector>

#include "core/parameter.hpp"
#include "job/tree.hpp"
#include "job/vars.hpp"

namespace etasweep::job {

/// Value i is from + i·step, or from·exp(i·step) if logarithmic, rounded to 12 significant digits.
struct Range {
  double from = 0;
  double step = 0;
  double count = 1;  ///< A double, since it is compared with the limits only later.
  bool logarithmic = false;

  double at(double index) const;
};

struct WrittenFormula {
  std::string text;
  Place place;
};

/// Ranges stay unexpanded until the size of the whole grid is known.
struct Axis {
  const Parameter* parameter = nullptr;
  Place place;
  std::vector<double> scalars;
  std::vector<Range> ranges;
  std::vector<WrittenFormula> formulas;  ///< Those that use names. `values` leaves them out.

  /// Repeats included.
  double count() const;

  /// Sorted and distinct.
  std::vector<double> values() const;
};

/// Leaves out the values that it reports.
Axis read_axis(const Node& node, const Parameter& parameter, const FormulaReader& formulas,
               Problems& problems);

/// Adds a number, a word or a formula to the axis.
void read_scalar(const Node& node, const FormulaReader& formulas, Axis& axis, Problems& problems);

/// A scalar that the parameter accepts.
std::optional<double> read_value(const Node& node, const Parameter& parameter, Problems& problems);

/// Reports a list such as [0,5, 1,5], whose commas seem to be of two kinds.
bool report_decimal_commas(const Node& list, std::string_view name, Problems& problems);

}  // namespace etasweep::job
