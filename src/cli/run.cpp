#include <fmt/core.h>

#include <algorithm>

#include "cli/build_info.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/stopping.hpp"
#include "cli/sweep_options.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "driver/sweep.hpp"
#include "models/registry.hpp"
#include "mpi/launcher.hpp"
#include "mpi/rank_workers.hpp"

namespace etasweep::cli {
namespace {

Shard parse_shard(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const std::optional<Shard> shard = parts.size() == 2 ? shard_of(parts[0], parts[1]) : std::nullopt;
  if (!shard) {
    throw InputError(fmt::format(
        "--shard is '{}', but must be I/N with whole numbers, I from 0 to N-1 (or 1 to N), such as 2/8",
        text));
  }
  return *shard;
}

SweepOptions read_run_options(const Arguments& arguments) {
  SweepOptions options{
      .archive = archive_path(arguments),
      .store = {.overwrite = arguments.has("overwrite"), .base = arguments.text("base").value_or("")},
      .threads = arguments.whole_number("threads", 1, 4096),
      .invocation = this_invocation(arguments.command_line)};
  if (const std::optional<std::string> text = arguments.text("shard")) {
    options.store.shard = parse_shard(*text);
    if (!arguments.has("output")) {
      if (options.store.base.empty()) options.store.base = options.archive;
      options.archive = shard_path(options.archive, options.store.shard);
    }
  }
  return options;
}

double read_time_limit(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.text("time-limit");
  if (!text) return infinity;
  const double seconds = parse_seconds(*text).value_or(0);
  if (seconds > 0) return seconds;
  throw InputError(fmt::format(
      "--time-limit is '{}', but must be a time above 0, such as 90s, 10m, 2h or 1:30:00", *text));
}

int exit_status_of(const SweepResult& result, const std::string& archive, Console& console) {
  if (result.stopped) {
    console.warn(fmt::format(
        "stopped by {}; the finished work is stored: run the same command again to go on", stop_reason()));
    return exit_stopped;
  }
  if (result.failed_points > 0) {
    console.warn(fmt::format("{} failed; 'etasweep status {}' says why, and the same command tries again",
                             counted(result.failed_points, "point"), shell_command({archive})));
    return exit_failed;
  }
  console.inform(fmt::format("{}: done in {}\n", archive, format_duration(result.seconds)));
  return exit_done;
}

int run_job(const Arguments& arguments) {
  const StopToken stop = catch_stop_signals();
  Console console(arguments.has("quiet"));
  const Sweep sweep{.read_studies = [&] { return read_studies(arguments); },
                    .options = read_run_options(arguments),
                    .models = all_models(),
                    .observer = console,
                    .stop = stop};
  const double time_limit = read_time_limit(arguments);
  if (mpi::launched_without_mpi()) {
    throw InputError("srun started several tasks without MPI support; use 'srun --mpi=pmix' or mpirun");
  }
  if (!mpi::is_follower()) {
    if (const auto base = arguments.text("base"); base && !ArchivePaths(*base).archive_exists()) {
      console.inform(fmt::format("note: --base {} does not exist, so nothing is taken from it\n", *base));
    }
    const double seconds = std::min(time_limit, seconds_within_slurm_job().value_or(infinity));
    if (std::isfinite(seconds)) stop_after(seconds);
  }
  if (!mpi::launched_with_mpi()) return exit_status_of(sweep.run_alone(), sweep.options.archive, console);

  mpi::World world;
  if (world.rank() == 0) return exit_status_of(sweep.run_on(world), sweep.options.archive, console);
  try {
    mpi::serve(world, all_models(), stop);
  } catch (const std::exception& error) {
    console.warn(fmt::format("rank {}: {}", world.rank(), error.what()));
    world.abort(exit_failed);
  }
  return exit_done;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Compute what the archive lacks of the jobs' points",
      .operands = "JOB...",
      .options = sweep_options({
          {"threads", 0, "N", "computing threads (default: every usable core; under a launcher, one a rank)"},
          {"time-limit", 0, "T", "stop cleanly after T: 90s, 10m, 2h or 1:30:00"},
          {"shard", 0, "I/N", "compute only part I of N, into a file of its own"},
          {"base", 0, "ARCHIVE", "start from the points that this other archive has"},
          {"overwrite", 0, "", "replace the studies being run, instead of extending them"},
          {"quiet", 'q', "", "print only warnings and errors"},
      }),
      .details =
          "The same command runs alone, under mpirun and under srun. If it is stopped (exit status 75) or\n"
          "killed, run it again: it goes on from where it was. With more values, runs or times in a job, it\n"
          "computes only what is new.\n\n"
          "Examples:\n"
          "  etasweep run jobs/batch_phase.yaml\n"
          "  etasweep run jobs/batch_phase.yaml -o large.h5 --set runs=1024 --set 'N=[200, 800]'\n"
          "  mpirun -n 8 etasweep run a.yaml b.yaml -o both.h5 --time-limit 2h\n",
      .run = run_job};
}

}  // namespace etasweep::cli
