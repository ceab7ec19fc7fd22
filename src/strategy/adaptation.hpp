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
#include "models/study.hpp"
#include "strategy/goal.hpp"
#include "strategy/refinement.hpp"

namespace etasweep {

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

  /// For each axis of a refinement, its value so many steps along the first grid.
  std::vector<std::function<double(double)>> axes;

  bool names_engine = false;  ///< If not, each point takes the engine that is best for it.

  /// The search of a unit whose points may take so many runs.
  strategy::SearchGoal search_with(std::uint32_t most_runs) const;
};

struct Placed {
  std::vector<double> values;
  Engine engine = Engine::none;
  std::optional<Problem> problem;  ///< Why there is no such point.
};

/// The point of a unit at which the parameters of `over` have these values.
Placed place(const Study& study, std::size_t unit, std::span<const double> values);

}  // namespace etasweep
