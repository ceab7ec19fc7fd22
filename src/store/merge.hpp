// Joins catalogs. Runs are numbered from 0, so of two ensembles of one point the smaller is part of the
// larger: the larger is kept, and nothing is ever added up.
#pragma once

#include <set>
#include <string>

#include "store/planning.hpp"

namespace etasweep {

struct MergeOutcome {
  bool changed = false;
  /// The catalog's archives in which a point had times that the ensemble which is kept lacks.
  std::set<std::size_t> losing_times;
};

/// Takes the points of `other` that the shard owns into `catalog`.
/// Throws InputError, quoting `other_name`, if that would mix unlike data.
MergeOutcome merge_catalog(Catalog& catalog, Catalog other, const std::string& other_name, Shard shard = {});

}  // namespace etasweep
