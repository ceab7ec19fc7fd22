// Where what a user's model prints goes: one file for the whole process.
#pragma once

#include <string>
#include <string_view>

namespace etasweep {

/// The file is created by the first write. Until this is called, what is written is dropped.
void direct_model_log(std::string path);

/// Appends whole lines, up to a limit for each process. A log that cannot be written is no reason to stop.
void write_model_log(std::string_view lines);

}  // namespace etasweep
