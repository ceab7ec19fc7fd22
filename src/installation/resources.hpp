// The files that come with the program.
#pragma once

#include <filesystem>
#include <string_view>

namespace etasweep {

/// The absolute path of the running program, with links resolved.
std::filesystem::path own_executable();

/// The folder "analysis" (which holds the Python package), "jobs" or "slurm": the installed one if the
/// program is installed, and else that of the source tree it was built from. Throws IoError if neither
/// exists.
std::filesystem::path resource_directory(std::string_view name);

}  // namespace etasweep
