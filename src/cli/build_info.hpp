// What this build is, for --version and the archive's provenance.
#pragma once

#include <string>
#include <vector>

#include "archive/provenance.hpp"

namespace etasweep::cli {

std::string version_text();

/// This invocation, with one rank, one thread and no job.
Invocation this_invocation(const std::vector<std::string>& command_line);

}  // namespace etasweep::cli
