#include "cli/python.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "core/error.hpp"
#include "core/process.hpp"
#include "installation/interpreter.hpp"
#include "installation/resources.hpp"

namespace etasweep::cli {
namespace {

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
  std::vector<std::string> words = {find_python("drawing", {"h5py", "matplotlib", "pandas", "xarray"}), "-m",
                                    "etasweep", command};
  // Joined by "=", and after "--", values and operands that begin with a dash are not taken for options.
  for (const auto& [option, values] : arguments.options) {
    for (const std::string& value : values) words.push_back(fmt::format("--{}={}", option, value));
  }
  if (!arguments.operands.empty()) words.emplace_back("--");
  words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
  execvp(words.front().c_str(), as_argv(words).data());
  throw_system_error("cannot start " + words.front());
}

}  // namespace etasweep::cli
