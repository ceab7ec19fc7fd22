#include "sweep/pilot.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/clock.hpp"
#include "sweep/thread_pool.hpp"

namespace etasweep {
namespace {

constexpr int samples = 24;
constexpr double seconds_for_a_sample = 0.01;
constexpr double seconds_for_a_kind = 1.5;

// One kind of work in one study: its theory, or its runs.
struct Kind {
  std::uint16_t plan;
  bool theory;

  double seconds(const Demand& demand) const {
    if (demand.plan != plan) return 0;
    return theory ? demand.theory_seconds
                  : static_cast<double>(demand.run_seconds) * (demand.end - demand.begin);
  }

  double indivisible_seconds(const Demand& demand) const {
    return theory ? seconds(demand)
                  : std::min(seconds(demand), static_cast<double>(demand.run_seconds) * demand.group());
  }
};

class Pilot {
 public:
  Pilot(Workload& workload, const Models& models)
      : workload_(workload),
        runner_({.studies = workload.headers()}, models),
        demands_(workload.take_demands()) {}

  void add_to(Estimate& estimate, Kind kind) {
    double total = 0;
    double longest = 0;
    for (const Demand& demand : demands_) {
      total += kind.seconds(demand);
      longest = std::max(longest, kind.indivisible_seconds(demand));
      if (kind.seconds(demand) > 0)
        estimate.tasks += std::ceil(kind.seconds(demand) / kind.indivisible_seconds(demand));
    }
    if (total == 0) return;

    // If the typical task outlasts the pilot, shorter runs still tell this machine's speed. Shorter
    // theories are other calculations, and tell nothing.
    std::optional<double> factor = mean_ratio(kind, longest);
    if (!factor && !kind.theory) factor = mean_ratio(kind, seconds_for_a_kind / 3);
    estimate.measured = estimate.measured && factor.has_value();
    const double correction = factor.value_or(std::max(1.0, seconds_for_a_kind / longest));
    estimate.core_seconds[kind.plan] += correction * total;
    estimate.longest_task_seconds = std::max(estimate.longest_task_seconds, correction * longest);
  }

 private:
  // Points are drawn in proportion to their estimates, so the mean of measured/estimated corrects the sum.
  std::optional<double> mean_ratio(Kind kind, double longest_task) const {
    std::vector<double> cumulative;
    cumulative.reserve(demands_.size());
    double total = 0;
    for (const Demand& demand : demands_) {
      cumulative.push_back(total +=
                           kind.indivisible_seconds(demand) <= longest_task ? kind.seconds(demand) : 0);
    }
    const Stopwatch clock;
    ThreadPool pool(runner_, 1);
    std::vector<double> ratios;
    for (int i = 0; i <= samples && total > 0 && clock.seconds() < seconds_for_a_kind; ++i) {
      const double position = std::fmod(0.5 + i * 0.6180339887498949, 1.0) * total;  // Even at any length.
      const Demand& drawn = demands_[std::ranges::upper_bound(cumulative, position) - cumulative.begin()];
      pool.send(0, {.tasks = {task_for(drawn, kind)}, .budget_seconds = seconds_for_a_sample});
      const std::optional<Delivery> delivery = pool.receive(seconds_for_a_kind - clock.seconds());
      if (!delivery) break;
      const TaskProgress& done = delivery->report.tasks.at(0);
      if (done.failed != 0) continue;
      ratios.push_back(kind.theory
                           ? done.theory_seconds / drawn.theory_seconds
                           : done.run_seconds / (drawn.run_seconds * static_cast<float>(done.runs_done)));
    }
    if (ratios.empty()) return std::nullopt;
    // The first call of a model may fill caches that the sweep pays for once.
    if (ratios.size() > 2) ratios.erase(ratios.begin());
    return std::accumulate(ratios.begin(), ratios.end(), 0.0) / static_cast<double>(ratios.size());
  }

  Task task_for(const Demand& demand, Kind kind) const {
    Task task{.plan = demand.plan,
              .point = demand.point,
              .begin = demand.begin,
              .end = kind.theory ? demand.begin : demand.end,
              .theory = kind.theory};
    workload_.fill_in(task);
    return task;
  }

  Workload& workload_;
  Runner runner_;
  std::deque<Demand> demands_;
};

}  // namespace

Estimate run_pilot(Workload& workload, const Models& models) {
  Estimate estimate{.core_seconds = std::vector<double>(workload.headers().size())};
  Pilot pilot(workload, models);
  for (std::size_t plan = 0; plan < estimate.core_seconds.size(); ++plan) {
    for (const bool theory : {true, false})
      pilot.add_to(estimate, {static_cast<std::uint16_t>(plan), theory});
  }
  return estimate;
}

}  // namespace etasweep
