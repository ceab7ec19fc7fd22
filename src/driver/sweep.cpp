#include "driver/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "driver/description.hpp"
#include "driver/machine.hpp"
#include "mpi/launcher.hpp"
#include "mpi/rank_workers.hpp"

namespace etasweep {
namespace {

// A stop publishes too if that is this quick; if not, the synced journal is enough.
constexpr double quick_publication_seconds = 1;

// Beyond this, one more worker is worth less than a master with a core to itself.
constexpr int most_ranks_with_a_computing_master = 64;

// One invocation on the master: rank 0, or the only process.
class SweepRun {
 public:
  explicit SweepRun(const Sweep& sweep)
      : sweep_(sweep),
        options_(sweep.options),
        models_(sweep.models),
        observer_(sweep.observer),
        stop_(sweep.stop) {}

  SweepResult run_alone() {
    std::vector<Study> studies = sweep_.read_studies();
    const MemoryNeed memory = MemoryNeed::of(studies);
    const std::size_t threads =
        options_.threads.value_or(std::clamp<std::size_t>(memory.workers_that_fit(), 1, usable_cores()));
    memory.require_room_for(threads);
    Workload workload = begin(std::move(studies), 1, threads);
    auto pool = std::make_unique<ThreadPool>(Runner(briefing(workload, threads), models_), threads);
    const SweepOutcome outcome = compute(std::move(workload), *pool);
    pool.reset();
    return finish(outcome);
  }

  // The other ranks are dismissed only at the end, since they would spin in MPI_Finalize meanwhile.
  SweepResult run_on(mpi::World& world) {
    const auto threads = static_cast<std::size_t>(
        options_.threads.value_or(std::max(1L, mpi::environment_number("SLURM_CPUS_PER_TASK").value_or(1))));
    mpi::RankWorkers ranks(world, threads, world.size() <= most_ranks_with_a_computing_master);
    std::vector<Study> studies = sweep_.read_studies();
    MemoryNeed::of(studies).require_room_for(threads * ranks.ranks_per_host());
    Workload workload = begin(std::move(studies), static_cast<std::size_t>(world.size()), threads);
    ranks.brief(briefing(workload, ranks.size()), models_);
    const SweepOutcome outcome = compute(std::move(workload), ranks);
    return finish(outcome);
  }

 private:
  Workload begin(std::vector<Study> studies, std::size_t ranks, std::size_t threads) {
    Invocation invocation = options_.invocation;
    invocation.ranks = ranks;
    invocation.threads = threads;
    for (const Study& study : studies) {
      observer_.inform(introduction(study));
      invocation.job += (invocation.job.empty() ? "" : "---\n") + study.resolved_job;
    }
    store_ = std::make_unique<Store>(options_.archive, models_);
    std::vector<PendingPlan> pending_plans = store_->begin(std::move(studies), options_.store, invocation);
    for (const PendingPlan& pending : pending_plans) observer_.inform(earlier_times_note(pending.plan));
    const std::string on_ranks = ranks > 1 ? counted(ranks, "rank") + " of " : "";
    observer_.inform(fmt::format("{}: {} on {}{}\n", options_.archive, reuse_line(pending_plans), on_ranks,
                                 counted(threads, "thread")));
    pass_on_warnings();
    return {std::move(pending_plans), models_};
  }

  Briefing briefing(const Workload& workload, std::size_t workers) const {
    constexpr double saves_per_second = 100;  // From all workers together, to one file system.
    const ArchivePaths& paths = store_->publisher().paths();
    return {.studies = workload.headers(),
            .state_folder = std::filesystem::absolute(paths.states()),
            .seconds_between_saves = std::max(1.0, static_cast<double>(workers) / saves_per_second)};
  }

  void pass_on_warnings() {
    for (const std::string& warning : store_->take_warnings()) observer_.warn(warning);
  }

  // Takes the workload, so that its memory is free again before the final publication.
  SweepOutcome compute(Workload workload, Workers& workers) {
    const MasterHooks hooks{.store = [this](std::string_view frames) { store_->append(frames); },
                            .tell = [this](const std::string& message) { observer_.report_failure(message); },
                            .show =
                                [this](const SweepProgress& progress) {
                                  pass_on_warnings();
                                  observer_.show(progress);
                                },
                            .saved_states = [this] { return store_->publisher().paths().saved_states(); }};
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

  SweepResult finish(const SweepOutcome& outcome) {
    const bool stopped = !publish(outcome.finished) || !outcome.finished;
    if (!stopped) store_->discard_needless_states();
    return {.stopped = stopped, .failed_points = outcome.progress.failed_points, .seconds = clock_.seconds()};
  }

  const Sweep& sweep_;
  const SweepOptions& options_;
  const Models& models_;
  Observer& observer_;
  StopToken stop_;
  Stopwatch clock_;
  std::unique_ptr<Store> store_;
};

}  // namespace

SweepResult Sweep::run_alone() const { return SweepRun(*this).run_alone(); }

SweepResult Sweep::run_on(mpi::World& world) const { return SweepRun(*this).run_on(world); }

}  // namespace etasweep
