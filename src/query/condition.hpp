// The conditions of --where.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/parameter.hpp"

namespace etasweep::query {

/// A single value has low = high, and may be NaN.
struct Interval {
  double low = -infinity;
  double high = infinity;
  bool low_excluded = false;
  bool high_excluded = false;

  bool is_value() const { return same_value(low, high) && !low_excluded && !high_excluded; }
  bool contains(double value) const;
};

/// The words that stand for numbers in one column.
struct Vocabulary {
  std::vector<Alias> words;
  bool words_only = false;  ///< A column of text, whose cells have no order.
};

struct Condition {
  std::string text;
  std::vector<Interval> intervals;
  bool negated = false;

  bool holds(double value) const;
};

/// The name that a condition is about. Throws InputError if the text is no condition.
std::string condition_name(std::string_view text);

/// Reads N=200, N!=200, alpha>=1, a set N=50,200, a range alpha=1..2 (or 1:2), or 1<alpha<=2.
/// Throws InputError.
Condition parse_condition(std::string_view text, const Vocabulary& vocabulary);

}  // namespace etasweep::query
