// Runs one of SLURM's commands, without the variables that would change what it is asked.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep::submit {

struct Answer {
  bool succeeded = false;
  std::string output;  ///< Trimmed, as are the errors.
  std::string errors;
};

/// Empty if the command is not on the PATH. Times in its output are seconds since 1970 if `numeric_times`.
std::optional<Answer> ask_slurm(const std::vector<std::string>& words, std::string_view input = "",
                                bool numeric_times = false);

}  // namespace etasweep::submit
