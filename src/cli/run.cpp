#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/build_info.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/machine.hpp"
#include "cli/stopping.hpp"
#include "cli/sweep_options.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "models/registry.hpp"
#include "mpi/launcher.hpp"
#include "mpi/rank_workers.hpp"
#include "store/store.hpp"

namespace etasweep::cli {
namespace {

// A stop publishes too if that is this quick; if not, the synced journal is enough.
constexpr double quick_publication_seconds = 1;

// Beyond this, one more worker is worth less than a master with a core to itself.
constexpr int most_ranks_with_a_computing_master = 64;

struct RunOptions {
  std::string archive;
  StoreOptions store;
  std::optional<long> threads;
  double time_limit = infinity;
};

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

RunOptions read_run_options(const Arguments& arguments) {
  RunOptions options{
      .archive = archive_path(arguments),
      .store = {.overwrite = arguments.has("overwrite"), .base = arguments.text("base").value_or("")},
      .threads = arguments.whole_number("threads", 1, 4096)};
  if (const std::optional<std::string> text = arguments.text("shard")) {
    options.store.shard = parse_shard(*text);
    if (!arguments.has("output")) {
      if (options.store.base.empty()) options.store.base = options.archive;
      options.archive = shard_path(options.archive, options.store.shard);
    }
  }
  if (const std::optional<std::string> text = arguments.text("time-limit")) {
    options.time_limit = parse_seconds(*text).value_or(0);
    if (options.time_limit <= 0) {
      throw InputError(fmt::format(
          "--time-limit is '{}', but must be a time above 0, such as 90s, 10m, 2h or 1:30:00", *text));
    }
  }
  return options;
}

std::string reuse_line(const std::vector<Assignment>& assignments) {
  std::uint64_t points = 0;
  Remainder total;
  for (const auto& [plan, remainder] : assignments) {
    points += plan.points.size();
    total.points_reused += remainder.points_reused;
    total.runs_reused += remainder.runs_reused;
    total.runs_missing += remainder.runs_missing;
  }
  const bool reuses = total.points_reused + total.runs_reused > 0;
  return fmt::format("{}computing {} and {}",
                     reuses ? fmt::format("reusing {} and {}; ", counted(total.points_reused, "point"),
                                          counted(total.runs_reused, "run"))
                            : "",
                     counted(points - total.points_reused, "point"), counted(total.runs_missing, "run"));
}

// One invocation on the master: rank 0, or the only process.
class Sweep {
 public:
  Sweep(const Arguments& arguments, RunOptions options, StopToken stop)
      : arguments_(arguments), options_(std::move(options)), stop_(stop), console_(arguments.has("quiet")) {}

  int run_alone() {
    std::vector<Study> studies = read_studies(arguments_);
    const MemoryNeed memory = MemoryNeed::of(studies);
    const std::size_t threads =
        options_.threads.value_or(std::clamp<std::size_t>(memory.workers_that_fit(), 1, usable_cores()));
    memory.require_room_for(threads);
    Workload workload = begin(std::move(studies), 1, threads);
    auto pool = std::make_unique<ThreadPool>(Runner(briefing(workload, threads), all_models()), threads);
    const SweepOutcome outcome = compute(std::move(workload), *pool);
    pool.reset();
    return finish(outcome);
  }

  // The other ranks are dismissed only at the end, since they would spin in MPI_Finalize meanwhile.
  int run_on(mpi::World& world) {
    const auto threads = static_cast<std::size_t>(
        options_.threads.value_or(std::max(1L, mpi::environment_number("SLURM_CPUS_PER_TASK").value_or(1))));
    mpi::RankWorkers ranks(world, threads, world.size() <= most_ranks_with_a_computing_master);
    std::vector<Study> studies = read_studies(arguments_);
    MemoryNeed::of(studies).require_room_for(threads * ranks.ranks_per_host());
    Workload workload = begin(std::move(studies), static_cast<std::size_t>(world.size()), threads);
    ranks.brief(briefing(workload, ranks.size()), all_models());
    const SweepOutcome outcome = compute(std::move(workload), ranks);
    return finish(outcome);
  }

 private:
  Workload begin(std::vector<Study> studies, std::size_t ranks, std::size_t threads) {
    Invocation invocation = this_invocation(arguments_.command_line);
    invocation.ranks = ranks;
    invocation.threads = threads;
    for (const Study& study : studies) {
      console_.inform(introduction(study));
      invocation.job += (invocation.job.empty() ? "" : "---\n") + study.resolved_job;
    }
    store_ = std::make_unique<Store>(options_.archive, all_models());
    std::vector<Assignment> assignments = store_->begin(std::move(studies), options_.store, invocation);
    for (const Assignment& assignment : assignments) console_.inform(earlier_times_note(assignment.plan));
    const std::string on_ranks = ranks > 1 ? counted(ranks, "rank") + " of " : "";
    console_.inform(fmt::format("{}: {} on {}{}\n", options_.archive, reuse_line(assignments), on_ranks,
                                counted(threads, "thread")));
    pass_on_warnings();
    return {std::move(assignments), all_models()};
  }

  Briefing briefing(const Workload& workload, std::size_t workers) const {
    constexpr double saves_per_second = 100;  // From all workers together, to one file system.
    const ArchivePaths& paths = store_->publisher().paths();
    return {.studies = workload.headers(),
            .state_folder = std::filesystem::absolute(paths.states()),
            .saved_states = paths.saved_states(),
            .seconds_between_saves = std::max(1.0, static_cast<double>(workers) / saves_per_second)};
  }

  void pass_on_warnings() {
    for (const std::string& warning : store_->take_warnings()) console_.warn(warning);
  }

  // Takes the workload, so that its memory is free again before the final publication.
  SweepOutcome compute(Workload workload, Workers& workers) {
    const MasterHooks hooks{.store = [this](std::string_view frames) { store_->append(frames); },
                            .tell = [this](const std::string& message) { console_.report_failure(message); },
                            .show =
                                [this](const SweepProgress& progress) {
                                  pass_on_warnings();
                                  console_.show(progress);
                                }};
    store_->start_background_work();
    try {
      const SweepOutcome outcome = run_sweep(workload, workers, hooks, stop_);
      store_->close();
      pass_on_warnings();
      return outcome;
    } catch (const IoError& error) {
      throw IoError(
          error.what() +
          std::string("; what was stored before is safe: mend the cause and run the same command again"));
    }
  }

  // False if it was left for the next invocation.
  bool publish(bool finished) {
    const bool quick = store_->publishing_seconds() < quick_publication_seconds;
    if (!finished && !quick) return false;
    try {
      store_->publish(quick ? StopToken() : stop_);
      return true;
    } catch (const Stopped&) {
      return false;
    } catch (const std::runtime_error& error) {
      throw IoError(
          fmt::format("cannot publish {}: {}; the finished work is safe in its journal: mend the cause and "
                      "run the same command again",
                      options_.archive, error.what()));
    }
  }

  int finish(const SweepOutcome& outcome) {
    if (!publish(outcome.finished) || !outcome.finished) {
      console_.warn(fmt::format(
          "stopped by {}; the finished work is stored: run the same command again to go on", stop_reason()));
      return exit_stopped;
    }
    store_->discard_needless_states();
    if (outcome.progress.failed_points > 0) {
      console_.warn(fmt::format("{} failed; 'etasweep status {}' says why, and the same command tries again",
                                counted(outcome.progress.failed_points, "point"),
                                shell_command({options_.archive})));
      return exit_failed;
    }
    console_.inform(fmt::format("{}: done in {}\n", options_.archive, format_duration(clock_.seconds())));
    return exit_done;
  }

  const Arguments& arguments_;
  RunOptions options_;
  StopToken stop_;
  Console console_;
  Stopwatch clock_;
  std::unique_ptr<Store> store_;
};

int run_job(const Arguments& arguments) {
  const StopToken stop = catch_stop_signals();
  const RunOptions options = read_run_options(arguments);
  if (mpi::launched_without_mpi()) {
    throw InputError("srun started several tasks without MPI support; use 'srun --mpi=pmix' or mpirun");
  }
  if (!mpi::is_follower()) {
    if (const auto base = arguments.text("base"); base && !ArchivePaths(*base).archive_exists()) {
      Console(arguments.has("quiet"))
          .inform(fmt::format("note: --base {} does not exist, so nothing is taken from it\n", *base));
    }
    const double seconds = std::min(options.time_limit, seconds_within_slurm_job().value_or(infinity));
    if (std::isfinite(seconds)) stop_after(seconds);
  }
  if (!mpi::launched_with_mpi()) return Sweep(arguments, options, stop).run_alone();

  mpi::World world;
  if (world.rank() == 0) return Sweep(arguments, options, stop).run_on(world);
  try {
    mpi::serve(world, all_models(), stop);
  } catch (const std::exception& error) {
    Console(true).warn(fmt::format("rank {}: {}", world.rank(), error.what()));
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
