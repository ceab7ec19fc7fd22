// Starting other programs, and waiting for them.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace etasweep {

/// Pointers into `words`, and a null.
std::vector<char*> as_argv(std::vector<std::string>& words);

/// This process's variables, each as NAME=VALUE.
std::vector<std::string> environment();

/// The descriptors that become a child's input, output and errors.
using Streams = std::array<int, 3>;

/// Looks for `program` on the PATH. Empty, with errno set, if it cannot be started.
std::optional<pid_t> spawn(const std::string& program, std::vector<std::string> words, const Streams& streams,
                           std::vector<std::string> variables = environment());

/// The child's status once it has ended, as waitpid gives it; -1 if that cannot be had.
int wait_for(pid_t child);

}  // namespace etasweep
