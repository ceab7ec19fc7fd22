// What a job's `precision`, `search` and `refine` ask for.
//
// Each row of such a study's points is one unit of work: a point, a whole search, or a whole refined grid. In
// that row, the parameters that are searched or refined stand at their largest values.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/quest.hpp"
#include "models/declaration.hpp"
#include "strategy/goal.hpp"
#include "strategy/refinement.hpp"

namespace etasweep {

struct Placed {
  std::vector<double> values;
  Engine engine = Engine::none;
};

struct Adaptation {
  struct Precision {
    std::string quantity;
    strategy::Tolerance tolerance;
  };

  Quest quest;
  std::vector<Precision> precision;

  /// The column that a search or a refinement goes by, at the last time of a curve.
  std::string quantity;
  bool by_theory = false;
  std::string divergence;  ///< The fraction of runs that make that column inf, if there is one.

  std::optional<strategy::SearchGoal> search;  ///< Without its `most_runs`, and with a budget of 0 for none.
  std::optional<strategy::RefinementGoal> refinement;

  /// A unit's point at a value of the search, or at a position of the refinement. Empty where the model has
  /// none.
  std::function<std::optional<Placed>(const std::vector<double>& unit, std::span<const double> coordinates)>
      place;

  /// The search of a unit whose points may take so many runs.
  strategy::SearchGoal search_with(std::uint32_t most_runs) const {
    strategy::SearchGoal goal = search.value();
    goal.most_runs = by_theory ? 0 : most_runs;
    if (goal.budget == 0) goal.budget = 100 * std::fmax(most_runs, 10);
    return goal;
  }
};

}  // namespace etasweep
