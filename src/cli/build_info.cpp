#include "cli/build_info.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "core/text.hpp"
#include "simd/target.hpp"

extern const char* const etasweep_commit;

namespace etasweep::cli {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::gmtime_r(&now, &parts);
  char text[32];
  return {text, std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

}  // namespace

std::string version_text() {
  return fmt::format("etasweep {} (commit {}, {}, SIMD target {})", ETASWEEP_VERSION, etasweep_commit,
                     ETASWEEP_COMPILER, simd_target());
}

Invocation this_invocation(const std::vector<std::string>& command_line) {
  const char* slurm_job = std::getenv("SLURM_JOB_ID");
  return {.time = utc_now(),
          .command = shell_command(command_line),
          .version = ETASWEEP_VERSION,
          .commit = etasweep_commit,
          .compiler = ETASWEEP_COMPILER,
          .simd = simd_target(),
          .slurm_job = slurm_job != nullptr ? slurm_job : ""};
}

}  // namespace etasweep::cli
