// The commands, each defined in the file of its name.
#pragma once

#include "cli/command.hpp"

namespace etasweep::cli {}  // namespace etasweep::cli
