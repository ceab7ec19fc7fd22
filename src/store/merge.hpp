// Joins catalogs. Runs are numbered from 0, so of two ensembles of one point the smaller is part of the
// larger: the larger is kept, and nothing is ever added up.
#pragma once

#include <string>

#include "store/planning.hpp"

namespace etasweep {

/// Takes the points of `other` that the shard owns into `catalog`. Returns whether that changed anything.
/// Throws InputError, quoting `other_name`, if that would mix unlike data.
bool merge_catalog(Catalog& catalog, Catalog other, const std::string& other_name, Shard shard = {});

}  // namespace etasweep
