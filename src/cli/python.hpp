// Hands a command over to the Python package, which draws the figures.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace etasweep::cli {

/// Replaces this process by `python -m etasweep COMMAND` with the same options and operands, so that signals
/// and the exit status are that command's own. Throws IoError if no interpreter has the libraries.
[[noreturn]] void hand_over_to_python(const std::string& command, const Arguments& arguments);

}  // namespace etasweep::cli
