#include "sweep/rehearsal.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "sweep/master.hpp"
#include "sweep/thread_pool.hpp"

namespace etasweep {

Rehearsal rehearse(PendingPlan pending, const Models& models) {
  constexpr double seconds_allowed = 3;
  Groundwork& groundwork = pending.groundwork.value();
  const Adaptation& adaptation = *groundwork.study.adaptation;
  const auto units = static_cast<double>(groundwork.study.points.size());
  Rehearsal rehearsal{.most_work = most_work(groundwork.study)};
  std::set<std::uint32_t> rows;
  for (int i = 0; i < (adaptation.refinement ? 2 : (adaptation.search ? 8 : 24)); ++i)
    rows.insert(static_cast<std::uint32_t>(std::fmod(0.5 + i * 0.6180339887498949, 1.0) * units));
  groundwork.sample.assign(rows.begin(), rows.end());

  pending.plan.number = 0;
  std::vector<PendingPlan> plans;
  plans.push_back(std::move(pending));
  Workload workload(std::move(plans), models);
  ThreadPool pool(Runner({.studies = workload.headers()}, models), 1);
  std::atomic<bool> stop = false;
  const MasterHooks hooks{
      .store = [](std::string_view) {},
      .show = [&](const SweepProgress& progress) { stop = progress.elapsed_seconds > seconds_allowed; }};
  const SweepOutcome outcome = run_sweep(workload, pool, hooks, StopToken(stop));

  const Prober& prober = workload.campaigns().front()->prober();
  const auto points = static_cast<double>(prober.points_asked() - prober.counts().points_reused);
  const auto runs = static_cast<double>(prober.counts().runs_missing);
  const double scale = units / static_cast<double>(rows.size());
  const double ahead = workload.work_ahead();
  const double seconds = outcome.progress.elapsed_seconds + outcome.progress.forecast.seconds_left;
  const double share_of_points =
      adaptation.refinement || runs == 0 ? points / std::max(points + runs, 1.0) : 0;
  rehearsal.points = scale * (points + ahead * share_of_points);
  rehearsal.runs = scale * (runs + ahead * (1 - share_of_points));
  rehearsal.core_seconds = scale * seconds;
  rehearsal.most_core_seconds =
      points + runs > 0 ? rehearsal.most_work * seconds / (points + runs + ahead) : 0;
  rehearsal.finished = outcome.finished;
  return rehearsal;
}

}  // namespace etasweep
