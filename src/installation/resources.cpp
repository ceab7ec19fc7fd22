#include "installation/resources.hpp"

#include <fmt/core.h>

#include "core/error.hpp"

namespace etasweep {

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path resource_directory(std::string_view name) {
  // Relative to the program, so that an installation can be moved as a whole.
  auto installed = (own_executable().parent_path() / ETASWEEP_DATA_FROM_BIN / name).lexically_normal();
  std::error_code unreadable;
  if (std::filesystem::is_directory(installed, unreadable)) return installed;
  auto in_source = std::filesystem::path(ETASWEEP_SOURCE_DIR) / name;
  if (std::filesystem::is_directory(in_source, unreadable)) return in_source;
  throw IoError(fmt::format("cannot find the folder '{}' or '{}'; install the program with 'cmake --install'",
                            installed.string(), in_source.string()));
}

}  // namespace etasweep
