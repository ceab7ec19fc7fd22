// An archive from before lists were rounded may hold 0.30000000000000004 where its job now reads 0.3.
#pragma once

#include "store/catalog.hpp"

namespace etasweep {

/// Puts the stored points and times in place of those of the study that are the same but for rounding.
void adopt_stored_values(const Catalog& catalog, Study& study);

}  // namespace etasweep
