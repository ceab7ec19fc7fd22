// Replays journals into a catalog.
#pragma once

#include "store/catalog.hpp"

namespace etasweep {

/// Replays one journal, from where the archive left off in it.
void replay_journal(Catalog& catalog, JournalReader reader, const std::string& path, StopToken stop = {});

/// Replays the records of `<study>/unfinished`.
void replay_unfinished(Catalog& catalog, std::string frames);

}  // namespace etasweep
