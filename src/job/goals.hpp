// The words of `precision`, `search` and `refine`: tolerances, and what a column is to do.
#pragma once

#include "job/tree.hpp"
#include "strategy/adaptation.hpp"

namespace etasweep::job {

/// A number above 0, or a percentage.
std::optional<strategy::Tolerance> read_tolerance(const Node& node, std::string_view what,
                                                  Problems& problems);

void read_precision(const Node& node, const StudyHeader& header, Adaptation& adaptation, Problems& problems);

struct ColumnGoal {
  strategy::Aim aim = strategy::Aim::crossing;
  double level = 0;
};

/// Reads "COLUMN = VALUE", or with `extremes` also "min COLUMN" and "max COLUMN". Sets the adaptation's
/// column and its quest's goal.
std::optional<ColumnGoal> read_goal(const Node& node, bool extremes, const StudyHeader& header,
                                    Adaptation& adaptation, Problems& problems);

}  // namespace etasweep::job
