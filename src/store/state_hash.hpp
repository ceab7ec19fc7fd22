// Tells whether publishing would change anything but the provenance.
#pragma once

#include "store/catalog.hpp"

namespace etasweep {

/// Equal for two catalogs of one archive unless the journals of one add work, points, findings or
/// declarations.
Hash128 state_hash(const Catalog& catalog);

}  // namespace etasweep
