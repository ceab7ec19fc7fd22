// Writes one study of a catalog into a new archive, a few points at a time.
#pragma once

#include "archive/writer.hpp"
#include "store/catalog.hpp"

namespace etasweep {

void write_study(ArchiveWriter& archive, Catalog& catalog, const StudyState& study, StopToken stop);

}  // namespace etasweep
