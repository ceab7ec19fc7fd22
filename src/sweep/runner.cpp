#include "sweep/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "core/clock.hpp"
#include "store/journal.hpp"
#include "store/noted.hpp"
#include "store/state_names.hpp"
#include "sweep/saved_state.hpp"

namespace etasweep {
namespace {

// Less work than this is sooner done again than saved.
constexpr double least_seconds_worth_saving = 0.1;

// Saves are this many times further apart than they take.
constexpr double saving_pause_ratio = 200;

// A bundle comes back early once its results are this large, which keeps the master's memory flat.
constexpr std::size_t report_bytes_limit = 4 << 20;

std::string note_on_runs(const Request& request) {
  return request.engine == Engine::none ? "" : request.study.model->notice(request);
}

class BundleRun {
 public:
  BundleRun(const Briefing& briefing, double budget_seconds, StopToken stop)
      : briefing_(briefing), budget_seconds_(budget_seconds), stop_(stop) {}

  Report take_report() { return std::move(report_); }

  // Something is always done within the budget, however small that is.
  bool must_return(std::size_t pending_bytes = 0) const {
    if (stop_.requested()) return true;
    return worked_ &&
           (clock_.seconds() > budget_seconds_ || report_.frames.size() + pending_bytes > report_bytes_limit);
  }

  void run(const Task& task, const Request& request) {
    TaskProgress& progress = report_.tasks.emplace_back();
    try {
      if (task.theory) compute_theory(task, request, progress);
      if (task.begin < task.end) compute_runs(task, request, progress);
    } catch (const Stopped&) {
      return;
    } catch (const std::bad_alloc&) {
      fail(task, request, "out of memory");
    } catch (const std::exception& error) {
      fail(task, request, error.what());
    }
  }

  void give_up(const Task& task, const Request& request, const std::string& reason) {
    report_.tasks.emplace_back();
    fail(task, request, reason);
  }

 private:
  template <class Content>
  void record(RecordKind kind, const Task& task, Content content) {
    append_record(report_.frames, kind, Outcome<Content>{task.plan, task.point, std::move(content)});
  }

  void fail(const Task& task, const Request& request, const std::string& reason) {
    worked_ = true;
    report_.tasks.back().failed = 1;
    record(RecordKind::failure, task, reason);
    report_.messages.push_back(
        fmt::format("{}: the point {} failed: {}", request.study.name, request.point.identity(), reason));
  }

  void compute_theory(const Task& task, const Request& request, TaskProgress& progress) {
    const Stopwatch clock;
    Values theory(request.study.theory_layout(request.point), 1);
    request.study.model->theory(request, theory, stop_);
    const std::string notice = request.study.model->notice({request.study, request.point});
    if (!notice.empty()) theory.note(notice);
    record(RecordKind::theory, task,
           Noted<std::vector<double>>{std::move(theory.data()), {theory.notes(), note_on_runs(request)}});
    progress.theory_done = 1;
    progress.theory_seconds = static_cast<float>(clock.seconds());
    worked_ = true;
  }

  void compute_runs(const Task& task, const Request& request, TaskProgress& progress) {
    const Stopwatch clock;
    const std::uint32_t group = request.study.model->cost(request).group;
    const Layout layout = request.study.run_layout(request.point);
    const bool keep_runs = request.study.keeps("runs");
    const std::size_t kept_bytes = keep_runs ? layout.size() * sizeof(double) : 0;
    RunTree tree;
    std::uint32_t next = task.begin;
    while (next < task.end && !must_return((next - task.begin) * kept_bytes)) {
      const std::uint32_t count = std::min(group - next % group, task.end - next);
      Values values(layout, count);
      if (!simulate(task, request, next, count, values)) break;
      for (std::uint32_t i = 0; i < count; ++i) tree.add_run(next++, values.row(i), keep_runs);
      worked_ = true;
    }
    const ModelNotes notes{.on_runs = note_on_runs(request)};
    // The last runs of an ensemble are a subtree even though leaves are missing, and can go as one block.
    if (task.ends_ensemble && next == task.end && task.begin % std::bit_ceil(task.end - task.begin) == 0) {
      record(RecordKind::block, task, Noted<Block>{tree.fold(), notes});
    }
    for (Block& block : tree.take_blocks())
      record(RecordKind::block, task, Noted<Block>{std::move(block), notes});
    progress.runs_done = next - task.begin;
    progress.run_seconds = static_cast<float>(clock.seconds());
  }

  // False if it was stopped first.
  bool simulate(const Task& task, const Request& request, std::uint32_t first_run, std::uint32_t count,
                Values& values) {
    const std::unique_ptr<Simulation> simulation = request.study.model->simulate(request, first_run, count);
    const auto state_path = [&] {
      return briefing_.state_folder + "/" + state_name(request, first_run, count);
    };
    const std::vector<std::string>& saved = task.saved_states;
    bool has_file = !saved.empty() &&
                    std::binary_search(saved.begin(), saved.end(), state_name(request, first_run, count));
    if (has_file) restore_state(state_path(), *simulation, values);

    Stopwatch unsaved;
    double pause = briefing_.seconds_between_saves;
    while (!simulation->advance(values)) {
      const bool stopping = stop_.requested();
      const double due = stopping ? (has_file ? 0 : least_seconds_worth_saving) : pause;
      if (unsaved.seconds() >= due && !briefing_.state_folder.empty() && simulation->has_state()) {
        const Stopwatch saving;
        try_to_save(state_path(), *simulation, values);
        has_file = true;
        pause = std::max(pause, saving_pause_ratio * saving.seconds());
        unsaved = {};
      }
      if (stopping) return false;
    }
    if (has_file) report_.spent_states.push_back(state_path());
    return true;
  }

  void try_to_save(const std::string& path, Simulation& simulation, Values& values) {
    try {
      save_state(path, simulation, values);
    } catch (const IoError& error) {
      if (std::exchange(warned_, true)) return;
      report_.messages.push_back(std::string("cannot save the state of a long run: ") + error.what());
    }
  }

  const Briefing& briefing_;
  double budget_seconds_;
  StopToken stop_;
  Stopwatch clock_;
  Report report_;
  bool worked_ = false;
  bool warned_ = false;
};

}  // namespace

Runner::Runner(Briefing briefing, const Models& models) : briefing_(std::move(briefing)) {
  for (const PortableHeader& study : briefing_.studies) studies_.push_back(study.resolve(models));
}

Report Runner::run(const Bundle& bundle, StopToken stop) const {
  BundleRun run(briefing_, bundle.budget_seconds, stop);
  for (const Task& task : bundle.tasks) {
    if (run.must_return()) break;
    const StudyHeader& study = studies_.at(task.plan);
    run.run(task, {study, Point(study.schema(), task.values), task.engine, task.end});
  }
  return run.take_report();
}

Report Runner::fail(const Task& task, const std::string& reason) const {
  BundleRun run(briefing_, 0, {});
  const StudyHeader& study = studies_.at(task.plan);
  run.give_up(task, {study, Point(study.schema(), task.values), task.engine}, reason);
  return run.take_report();
}

}  // namespace etasweep
