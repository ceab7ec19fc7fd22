// A point's notes: the model's own, and those that its values call for whatever the model says.
#pragma once

#include <cstdint>
#include <string>

#include "store/result_rows.hpp"

namespace etasweep {

struct PointNote {
  std::string text;
  std::size_t from_theory =
      0;  ///< The length of the front of the text that stands as long as the theory does.
};

/// One point of `rows`, whose values are those of these times and runs.
struct NotedValues {
  const StudyHeader& header;
  const ResultRows& rows;
  std::size_t index;
  Point point;
  TimeMap times;
  std::uint32_t runs;
};

/// Notes each NaN that is not padding, unless the theory has given its reasons, and each mean that is not one
/// of all runs.
void note_values(PointNote& note, const NotedValues& values);

}  // namespace etasweep
