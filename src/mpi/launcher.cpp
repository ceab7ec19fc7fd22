#include "mpi/launcher.hpp"

#include <cstdlib>

#include "core/text.hpp"

namespace etasweep::mpi {
namespace {

std::optional<long> launcher_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const std::optional<long> rank = environment_number(name)) return rank;
  }
  return std::nullopt;
}

}  // namespace

std::optional<long> environment_number(const char* name) {
  const char* text = std::getenv(name);
  const std::optional<double> number = parse_number(text != nullptr ? text : "");
  if (!number || !(*number >= 0 && *number < 1e15)) return std::nullopt;
  return static_cast<long>(*number);
}

bool launched_with_mpi() { return launcher_rank().has_value(); }

// A shell from `srun --pty` has the variables of a step with several tasks, but there is only one of it.
bool launched_without_mpi() {
  return !launched_with_mpi() && !environment_number("SLURM_PTY_PORT") &&
         environment_number("SLURM_STEP_NUM_TASKS").value_or(1) > 1;
}

bool is_follower() {
  if (launched_without_mpi()) return environment_number("SLURM_PROCID").value_or(0) > 0;
  return launcher_rank().value_or(0) > 0;
}

}  // namespace etasweep::mpi
