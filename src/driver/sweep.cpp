#include "driver/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "driver/adaptive_words.hpp"
#include "driver/description.hpp"
#include "driver/following.hpp"
#include "driver/machine.hpp"
#include "driver/memory.hpp"
#include "driver/published_notes.hpp"
#include "join/leader.hpp"
#include "mpi/launcher.hpp"
#include "mpi/rank_workers.hpp"
#include "store/journal.hpp"

namespace etasweep {
namespace {

// A stop publishes too if that is this quick; if not, the synced journal is enough.
constexpr double quick_publication_seconds = 1;

// Beyond this, one more worker is worth less than a master with a core to itself.
constexpr int most_ranks_with_a_computing_master = 64;

std::size_t threads_of_a_task() {
  return static_cast<std::size_t>(std::max(1L, mpi::environment_number("SLURM_CPUS_PER_TASK").value_or(1)));
}

// One invocation on the master: rank 0, or the only process.
class SweepRun {
 public:
  explicit SweepRun(const Sweep& sweep)
      : sweep_(sweep),
        options_(sweep.options),
        models_(sweep.models),
        observer_(sweep.observer),
        stop_(sweep.stop),
        paths_(sweep.options.archive),
        invocation_(sweep.options.invocation) {}

  SweepResult run_alone() {
    std::vector<Study> studies = sweep_.read_studies();
    const MemoryNeed memory = MemoryNeed::of(studies, options_.archive, options_.store.shard.count);
    const std::size_t threads = options_.threads.value_or(
        mpi::launched_without_mpi() ? threads_of_a_task()
                                    : std::clamp<std::size_t>(memory.workers_that_fit(), 1, usable_cores()));
    memory.require_room_for(threads);
    std::optional<ThreadPool> pool;
    return run(std::move(studies), {.threads = threads,
                                    .size = threads,
                                    .brief = [&](const Briefing& briefing) -> Workers& {
                                      return pool.emplace(Runner(briefing, models_), threads);
                                    },
                                    .rest = [&] { pool.reset(); }});
  }

  // The other ranks are dismissed only at the end, since they would spin in MPI_Finalize meanwhile.
  SweepResult run_on(mpi::World& world) {
    const auto threads = static_cast<std::size_t>(options_.threads.value_or(threads_of_a_task()));
    mpi::RankWorkers ranks(world, threads, world.size() <= most_ranks_with_a_computing_master);
    ranks.warn = [this](const std::string& line) { observer_.warn(line); };
    std::vector<Study> studies = sweep_.read_studies();
    MemoryNeed::of(studies, options_.archive, options_.store.shard.count)
        .require_room_for(threads, ranks.ranks_per_host());
    const auto brief = [&](const Briefing& briefing) -> Workers& {
      ranks.brief(briefing, models_);
      return ranks;
    };
    SweepResult result =
        run(std::move(studies), {static_cast<std::size_t>(world.size()), threads, ranks.size(), brief});
    result.lost_ranks = !ranks.dismiss();
    return result;
  }

 private:
  SweepResult run(std::vector<Study> studies, const Crew& crew) {
    invocation_.ranks = crew.ranks;
    invocation_.threads = crew.threads;
    std::vector<std::string> names;
    for (const Study& study : studies) {
      names.push_back(study.header.name);
      observer_.inform(introduction(study));
      invocation_.job += (invocation_.job.empty() ? "" : "---\n") + study.resolved_job;
    }
    require_folder(paths_);
    const auto inform = [this](const std::string& lines) { observer_.inform(lines); };
    SweepResult result{.stopped = true};
    try {
      result = options_.joins ? take_part(studies, crew)
                              : lead(std::move(studies), crew, take_lease(paths_, stop_, inform));
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): it was still waiting for the lock.
    }
    if (!result.stopped) observer_.inform(published_notes(options_.archive, names));
    result.seconds = clock_.seconds();
    return result;
  }

  SweepResult take_part(const std::vector<Study>& studies, const Crew& crew) {
    for (bool has_led = false;; has_led = true) {
      lease::Lease lease(lease::this_site(), paths_.lock());
      if (!lease.try_take(0)) {
        const std::optional<SweepResult> result = follow(sweep_, studies, crew, invocation_, lease);
        // A journal of ours that the leader saw too late is for us to publish.
        if (result && (result->stopped || !has_led || paths_.journals().empty())) return *result;
        if (result) continue;
        observer_.inform(options_.archive + ": taking over the sweep\n");
      }
      // The members' folder is made early, since NFS would hide it for a while after a look in vain.
      lease::this_site().make_folder(paths_.members());
      try {
        return lead(studies, crew, std::move(lease));
      } catch (const Superseded& error) {
        observer_.inform(std::string(error.what()) + "; joining it again\n");
        crew.rest();
        lease::this_site().sleep(joining::least_period);
      }
    }
  }

  SweepResult lead(std::vector<Study> studies, const Crew& crew, lease::Lease lease) {
    store_ = std::make_unique<Store>(options_.archive, models_, std::move(lease));
    try {
      joining::LeaderSetting setting{.folder = paths_.members(), .keys = keys_of(studies, sweep_)};
      Workload workload = begin(std::move(studies), crew);
      for (const PortableHeader& study : workload.headers()) setting.times.push_back(study.header.times);
      setting.welcome = [this](const std::string& invocation) { record_guest(invocation); };
      setting.tell = [this](const std::string& line) { observer_.warn(line); };
      allow_many_open_files();
      joining::Leader leader(lease::this_site(), std::move(setting),
                             crew.brief(briefing_for(sweep_, workload.headers(), crew.size)));
      const SweepOutcome outcome = compute(std::move(workload), leader);
      crew.rest();
      const SweepResult result = finish(outcome);
      if (!result.stopped) leader.conclude(result.failed_points);
      store_.reset();
      return result;
    } catch (const std::runtime_error&) {
      lease::this_site().remove(paths_.members());
      // What a successor has removed shows first as some other error.
      std::exchange(store_, nullptr)->publisher().lock().confirm();
      throw;
    }
  }

  Workload begin(std::vector<Study> studies, const Crew& crew) {
    std::vector<PendingPlan> pending_plans;
    const auto plan = [&](std::vector<Study> given) {
      pending_plans = store_->begin(std::move(given), options_.store, invocation_);
    };
    if (options_.store.base.empty()) {
      plan(std::move(studies));
    } else {
      read_until_undisturbed({ArchivePaths(options_.store.base)}, [&] { plan(studies); });
    }
    for (const PendingPlan& pending : pending_plans) observer_.inform(earlier_times_note(pending.plan));
    Workload workload(std::move(pending_plans), models_);
    const std::string on_ranks = crew.ranks > 1 ? counted(crew.ranks, "rank") + " of " : "";
    observer_.inform(fmt::format("{}: {} on {}{}\n", options_.archive, reuse_line(workload), on_ranks,
                                 counted(crew.threads, "thread")));
    pass_on_warnings();
    return workload;
  }

  void record_guest(const std::string& invocation) {
    std::string frame;
    append_frame(frame, RecordKind::guest, invocation);
    store_->append(frame);
  }

  void pass_on_warnings() {
    for (const std::string& warning : store_->take_warnings()) observer_.warn(warning);
  }

  // Takes the workload, so that its memory is free again before the final publication.
  SweepOutcome compute(Workload workload, Workers& workers) {
    const MasterHooks hooks{
        .store = [this](std::string_view frames) { store_->append(frames); },
        .tell = [this](const std::string& message) { observer_.report_failure(message); },
        .show =
            [this](const SweepProgress& progress) {
              pass_on_warnings();
              observer_.show(progress);
            },
        .saved_states = [this] { return paths_.saved_states(); },
        .adopted =
            [this](std::size_t tasks) {
              observer_.inform(fmt::format("{}: going on with {} that the others had begun\n",
                                           options_.archive, counted(tasks, "task")));
            },
        .follows_a_death = store_->publisher().lock().follows_a_death()};
    store_->start_background_work();
    try {
      const SweepOutcome outcome = run_sweep(workload, workers, hooks, stop_);
      store_->close();
      if (outcome.finished) observer_.inform(conclusions(workload));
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
    } catch (const Superseded&) {
      throw;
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
    return {.stopped = stopped, .failed_points = outcome.progress.failed_points};
  }

  const Sweep& sweep_;
  const SweepOptions& options_;
  const Models& models_;
  Observer& observer_;
  StopToken stop_;
  ArchivePaths paths_;
  Invocation invocation_;
  Stopwatch clock_;
  std::unique_ptr<Store> store_;
};

}  // namespace

SweepResult Sweep::run_alone() const { return SweepRun(*this).run_alone(); }

SweepResult Sweep::run_on(mpi::World& world) const { return SweepRun(*this).run_on(world); }

}  // namespace etasweep
