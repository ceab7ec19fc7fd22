// Reads an archive's points and bookkeeping, and then its journals, into a catalog.
#pragma once

#include "store/archive_paths.hpp"
#include "store/catalog.hpp"

namespace etasweep {

/// Changes nothing on disk. Throws InputError if the file at the archive's path is not an archive.
Catalog load_catalog(const ArchivePaths& paths, const Models& models, StopToken stop = {});

/// The same, but it is an error if there is nothing at all.
Catalog load_existing_catalog(const ArchivePaths& paths, const Models& models);

}  // namespace etasweep
