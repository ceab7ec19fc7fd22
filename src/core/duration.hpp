// Lengths of time, as users write them.
#pragma once

#include <optional>
#include <string>

namespace etasweep {

/// Reads "90", "90s", "10m", "1.5h", "2d", "1h30m", or SLURM's MM:SS, HH:MM:SS, D-HH, D-HH:MM and D-HH:MM:SS.
std::optional<double> parse_seconds(const std::string& text);

}  // namespace etasweep
