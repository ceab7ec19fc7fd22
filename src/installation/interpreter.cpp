#include "installation/interpreter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "installation/resources.hpp"

namespace etasweep {
namespace {

// Looks for the libraries without importing them, which would take a second for each interpreter.
constexpr const char* library_probe =
    "import sys; from importlib.util import find_spec; "
    "sys.exit(sys.version_info < (3, 11) or not all(map(find_spec, sys.argv[1:])))";

bool has_libraries(const std::string& python, const std::vector<std::string>& libraries) {
  std::vector<std::string> words = {python, "-P", "-c", library_probe};
  words.insert(words.end(), libraries.begin(), libraries.end());
  const int silence = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  const std::optional<pid_t> child = spawn(python, words, {silence, silence, silence});
  ::close(silence);
  return child && wait_for(*child) == 0;
}

}  // namespace

std::string find_python(const std::string& purpose, const std::vector<std::string>& libraries) {
  const std::string requirement = "Python 3.11 or later with " + join(libraries, ", ");
  if (const char* chosen = std::getenv("ETASWEEP_PYTHON"); chosen != nullptr && *chosen != 0) {
    if (has_libraries(chosen, libraries)) return chosen;
    throw IoError(
        fmt::format("ETASWEEP_PYTHON is '{}', which is not {}; name another interpreter, or unset it", chosen,
                    requirement));
  }
  const std::vector<std::string> candidates = {
      "python3",                                     // First, since a model may need the active environment.
      own_executable().replace_filename("python3"),  // In a conda environment.
      resource_directory("analysis").replace_filename(".env") /
          "bin/python3",  // The one that quickstart makes.
      "/usr/bin/python3",
  };
  for (const std::string& python : candidates) {
    if (has_libraries(python, libraries)) return python;
  }
  throw IoError(
      fmt::format("{} needs {}, but none of {} is that.\n"
                  "Install them (on Debian: apt install python3-{}),\n"
                  "or set ETASWEEP_PYTHON to an interpreter that has them.",
                  purpose, requirement, join(candidates, ", "), join(libraries, " python3-")));
}

}  // namespace etasweep
