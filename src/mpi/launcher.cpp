#include "mpi/launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/text.hpp"

namespace etasweep::mpi {
namespace {

struct Launcher {
  const char* rank_variable;
  const char* size_variable;
  const char* name;
  bool is_srun;
};

// An mpirun inside a SLURM job leaves srun's variables too, so its own come first.
constexpr Launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun", false},
    {"PMI_RANK", "PMI_SIZE", "the mpiexec of MPICH or Intel MPI, or srun --mpi=pmi2", true},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "srun --mpi=pmix", true},
};

// The shell of `srun --pty` is one task of its step, and the others never come. A step that is started from
// that shell inherits SLURM_PTY_PORT, but its tasks have no terminal.
bool in_interactive_shell() {
  if (!environment_number("SLURM_PTY_PORT")) return false;
  const long task = environment_number("SLURM_TASK_PID").value_or(0);
  if (task == ::getpid()) return false;
  std::error_code unreadable;
  const std::string input = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", task), unreadable);
  return unreadable || input.starts_with("/dev/pts/");
}

const Launcher* our_launcher() {
  const bool under_hydra = environment_number("MPI_LOCALRANKID").has_value();
  for (const Launcher& launcher : launchers) {
    if (environment_number(launcher.rank_variable) &&
        (!launcher.is_srun || under_hydra || !in_interactive_shell()))
      return &launcher;
  }
  return nullptr;
}

}  // namespace

std::optional<long> environment_number(const char* name) {
  const char* text = std::getenv(name);
  const std::optional<double> number = parse_number(text != nullptr ? text : "");
  if (!number || !(*number >= 0 && *number < 1e15)) return std::nullopt;
  return static_cast<long>(*number);
}

bool launched_with_mpi() { return our_launcher() != nullptr; }

bool launched_without_mpi() {
  return !launched_with_mpi() && !in_interactive_shell() &&
         environment_number("SLURM_STEP_NUM_TASKS").value_or(1) > 1;
}

std::string launcher_mismatch(int rank, int size, const std::string& library) {
  const Launcher* launcher = our_launcher();
  if (launcher == nullptr || size > 1) return "";
  const long given_rank = environment_number(launcher->rank_variable).value_or(0);
  const std::optional<long> given_size = environment_number(launcher->size_variable);
  if (given_rank == rank && given_size.value_or(size) == size) return "";
  return fmt::format(
      "the launcher does not suit this MPI: by {}, this is rank {}{} under {}, but {} sees a world of one; "
      "use "
      "the mpirun that came with that library, or unset the variable if no launcher is meant",
      launcher->rank_variable, given_rank, given_size ? fmt::format(" of {}", *given_size) : "",
      launcher->name, library);
}

}  // namespace etasweep::mpi
