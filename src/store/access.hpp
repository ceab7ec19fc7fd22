// Who may read and write the files of a sweep.
#pragma once

#include <string>

#include "store/file.hpp"

namespace etasweep {

/// Gives a new file the owner, group, mode and access lists of `original`, if there is one, as far as this
/// user may. Where the group cannot be kept, the new one gets no more rights than everyone has.
void copy_access(const std::string& original, const File& file);

}  // namespace etasweep
