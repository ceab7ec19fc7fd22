// Reads what a catalog holds for the strategies of an adaptive study.
#pragma once

#include "store/catalog.hpp"
#include "store/evidence.hpp"

namespace etasweep {

/// Any stored point may turn out to be a probe, so this reads the watched cells of them all. It applies the
/// plan to each of them, and the catalog must not be published afterwards.
Groundwork read_groundwork(Catalog& catalog, const Plan& plan, Study study);

}  // namespace etasweep
