// The failure policy: bad input and failed I/O throw, a bug trips `require`, and only src/cli prints or
// exits.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace etasweep {

/// Input that cannot be used (exit status 2). Holds every problem found, one a line.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  explicit InputError(const std::vector<std::string>& problems);
};

/// A file or another process let us down (exit status 1).
class IoError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws IoError with `action` and the system's words for errno.
[[noreturn]] void throw_system_error(const std::string& action);

/// Checks an invariant in every build type; throws std::logic_error if it is broken.
inline void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(std::string("internal error: ") + invariant);
}

}  // namespace etasweep
