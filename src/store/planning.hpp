// A job's points, less what the store has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/catalog.hpp"
#include "store/pending_plan.hpp"

namespace etasweep {

/// One of `count` disjoint parts of any sweep. A point belongs to a part by a hash of its identity alone,
/// less the parameters that a search or refinement moves, so that each stays whole.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  bool owns(const Point& point, const std::vector<std::string>& moving = {}) const;
};

/// Drops the points that the shard does not own.
void keep_shard(Study& study, Shard shard);

/// Declares each study's model file to give the same numbers as the one that the catalog's study was made
/// with.
void take_for_same_models(const Catalog& catalog, std::vector<Study>& studies);

/// Throws InputError, naming each cause, if the studies cannot join those of the same name in the catalog.
void refuse_conflicts(const Catalog& catalog, const std::vector<Study>& studies, const std::string& archive);

/// Empty for a plain grid.
Quest quest_of(const Study& study);

/// The times at which any of the study's points has finished work.
std::vector<double> earlier_times(const Catalog& catalog, const Study& study);

/// Whether the catalog holds just these studies, as overwriting would make them, but is not yet done with
/// them.
bool is_stopped_overwrite(const Catalog& catalog, const std::vector<Study>& studies);

struct PlanOptions {
  std::uint32_t number = 0;
  bool overwrite = false;
  std::vector<double> more_times;  ///< The earlier times of the points that other shards own.
};

/// A study as it is to be computed: at its earlier times too, and with no fewer runs than a point already
/// has.
Plan make_plan(const Catalog& catalog, const Study& study, const PlanOptions& options);

/// Applies the plan to the catalog, in memory, which must not be published afterwards.
PendingPlan take_up(Catalog& catalog, Plan plan, Study study);

/// The same for a plain grid: lists what the catalog then lacks.
Remainder find_remainder(Catalog& catalog, const Plan& plan);

}  // namespace etasweep
