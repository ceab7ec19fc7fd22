#include "cli/python.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "cli/resources.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::cli {
namespace {

// Looks for the libraries without importing them, which would take a second for each interpreter.
constexpr const char* library_probe =
    "import sys; from importlib.util import find_spec; "
    "sys.exit(sys.version_info < (3, 11) or "
    "not all(map(find_spec, ['h5py', 'matplotlib', 'pandas', 'xarray'])))";

constexpr const char* python_requirement = "Python 3.11 or later with h5py, matplotlib, pandas and xarray";

std::vector<char*> as_python_argv(std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

bool has_libraries(const std::string& python) {
  std::vector<std::string> words = {python, "-c", library_probe};
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&silence, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, python.c_str(), &silence, nullptr, as_python_argv(words).data(), environ);
  posix_spawn_file_actions_destroy(&silence);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::string find_python() {
  if (const char* chosen = std::getenv("ETASWEEP_PYTHON"); chosen != nullptr && *chosen != 0) {
    if (has_libraries(chosen)) return chosen;
    throw IoError(
        fmt::format("ETASWEEP_PYTHON is '{}', which is not {}; name another interpreter, or unset it", chosen,
                    python_requirement));
  }
  const std::vector<std::string> candidates = {
      own_executable().replace_filename("python3"),  // In a conda environment.
      resource_directory("analysis").replace_filename(".env") /
          "bin/python3",  // The one that quickstart makes.
      "python3",
      "/usr/bin/python3",
  };
  for (const std::string& python : candidates) {
    if (has_libraries(python)) return python;
  }
  throw IoError(fmt::format(
      "drawing needs {}, but none of {} is that.\n"
      "Install them (on Debian: apt install python3-h5py python3-matplotlib python3-pandas python3-xarray),\n"
      "or set ETASWEEP_PYTHON to an interpreter that has them.",
      python_requirement, join(candidates, ", ")));
}

/// The package that came with this program goes first, and the current folder is not searched at all.
void set_module_path() {
  std::string path = resource_directory("analysis");
  if (const char* more = std::getenv("PYTHONPATH"); more != nullptr && *more != 0)
    path += fmt::format(":{}", more);
  setenv("PYTHONPATH", path.c_str(), 1);
  setenv("PYTHONSAFEPATH", "1", 1);
}

}  // namespace

void hand_over_to_python(const std::string& command, const Arguments& arguments) {
  set_module_path();
  setenv("ETASWEEP_BINARY", own_executable().c_str(), 1);
  std::vector<std::string> words = {find_python(), "-m", "etasweep", command};
  // Joined by "=", and after "--", values and operands that begin with a dash are not taken for options.
  for (const auto& [option, values] : arguments.options) {
    for (const std::string& value : values) words.push_back(fmt::format("--{}={}", option, value));
  }
  if (!arguments.operands.empty()) words.emplace_back("--");
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
  execvp(words.front().c_str(), as_python_argv(words).data());
  throw_system_error("cannot start " + words.front());
}

}  // namespace etasweep::cli
