#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cli/build_info.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/own_models.hpp"
#include "cli/stopping.hpp"
#include "cli/sweep_options.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "driver/memory.hpp"
#include "driver/sweep.hpp"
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
      .invocation = this_invocation(arguments.command_line),
      .joins = arguments.has("join"),
      .worker_command = {arguments.command_line.front(), worker_word}};
  if (options.joins && options.store.overwrite) {
    throw InputError(
        "--overwrite cannot go with --join, where each invocation would erase the work of the others; begin "
        "the sweep with --overwrite, and then join it");
  }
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

// Launchers report 0 for a sweep that is unfinished, and the reverse.
int leave_status(const Arguments& arguments, int status) {
  if (const std::optional<std::string> path = arguments.text("exit-file"))
    std::ofstream(*path) << status << '\n';
  return status;
}

int serve_master(mpi::World& world, Console& console, StopToken stop) {
  try {
    mpi::serve(world, usable_models(), stop);
  } catch (const std::exception& error) {
    console.warn(fmt::format("rank {}: {}", world.rank(), error.what()));
    world.abort(exit_failed);
  }
  return exit_done;
}

int run_job(const Arguments& arguments) try {
  const Stopwatch starting;
  const StopToken stop = catch_stop_signals();
  Console console(arguments.has("quiet"), arguments.has("events"));
  const Models models = usable_models();
  const SweepOptions options = read_run_options(arguments);
  const ModelLogFile log(options.archive);
  const auto read = [&] {
    std::vector<Study> studies = read_studies(arguments, stop, {options.archive, options.store.base},
                                              points_that_fit(options.store.shard.count > 1));
    console.announce(studies);
    return studies;
  };
  const Sweep sweep{
      .read_studies = read, .options = options, .models = models, .observer = console, .stop = stop};
  const double time_limit = read_time_limit(arguments);
  lease::term_seconds();  // A bad value is refused before any rank waits for another.
  if (mpi::launched_without_mpi() && !sweep.options.joins) {
    throw InputError(
        "srun started several tasks without MPI support; use 'srun --mpi=pmix' or mpirun, or add --join");
  }
  std::optional<mpi::World> world;
  if (mpi::launched_with_mpi()) world.emplace();
  if (world && world->rank() > 0) return serve_master(*world, console, stop);

  if (const auto base = arguments.text("base"); base && !ArchivePaths(*base).archive_exists()) {
    console.inform(fmt::format("note: --base {} does not exist, so nothing is taken from it\n", *base));
  }
  if (std::isfinite(time_limit)) stop_after(time_limit - starting.seconds());
  stop_before_slurm_job_ends();
  const SweepResult result = world ? sweep.run_on(*world) : sweep.run_alone();
  console.inform(log.note());
  const int status = leave_status(arguments, exit_status_of(result, sweep.options.archive, console));
  if (world && result.lost_ranks) world->abort(status);
  return status;
} catch (const Stopped&) {
  Console(true).warn(fmt::format("stopped by {} while the model was loading", stop_reason()));
  return leave_status(arguments, exit_stopped);
} catch (const InputError&) {
  leave_status(arguments, exit_bad_input);
  throw;
} catch (const std::exception&) {
  leave_status(arguments, exit_failed);
  throw;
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
          {"join", 0, "", "work with any others that are computing this sweep, on any host"},
          {"exit-file", 0, "FILE", "write the exit status there too, since launchers may report another"},
          {"events", 0, "", "print the studies and then the progress as lines of JSON, for a program"},
          {"quiet", 'q', "", "print only warnings and errors"},
      }),
      .details =
          "The same command runs alone, under mpirun and under srun. If it is stopped (exit status 75) or\n"
          "killed, run it again: it goes on from where it was. With more values, runs or times in a job, it\n"
          "computes only what is new.\n\n"
          "Examples:\n"
          "  etasweep run jobs/batch_phase.yaml\n"
          "  etasweep run jobs/batch_phase.yaml -o large.h5 --set runs=1024 --set 'N=[200, 800]'\n"
          "  etasweep run jobs/batch_phase.yaml --join    # on as many hosts as you like\n"
          "  mpirun -n 8 etasweep run a.yaml b.yaml -o both.h5 --time-limit 2h\n",
      .run = run_job};
}

}  // namespace etasweep::cli
