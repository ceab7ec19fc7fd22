#include "sweep/pilot.hpp"

#include <algorithm>
#include <cmath>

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

  // Points are drawn in proportion to their estimates, so the mean of measured/estimated corrects the sum.
  void add_to(Estimate& estimate, Kind kind) {
    std::vector<double> cumulative;
    double total = 0;
    double longest = 0;
    for (const Demand& demand : demands_) {
      cumulative.push_back(total += kind.seconds(demand));
      longest = std::max(longest, kind.indivisible_seconds(demand));
      if (kind.seconds(demand) > 0)
        estimate.tasks += std::ceil(kind.seconds(demand) / kind.indivisible_seconds(demand));
    }
    if (total == 0) return;

    // The first call of a model may fill caches that the sweep pays for once.
    const Stopwatch clock;
    const auto drawn = [&](int i) -> const Demand& {
      const double position = std::fmod(0.5 + i * 0.6180339887498949, 1.0) * total;  // Even at any length.
      return demands_[static_cast<std::size_t>(
          std::upper_bound(cumulative.begin(), cumulative.end(), position) - cumulative.begin())];
    };
    std::vector<double> ratios;
    for (int i = 0; i <= samples && clock.seconds() < seconds_for_a_kind; ++i) {
      const std::optional<double> ratio = measure(drawn(i), kind, seconds_for_a_kind - clock.seconds());
      if (ratio) ratios.push_back(*ratio);
    }
    if (ratios.size() > 2) ratios.erase(ratios.begin());
    double factor = ratios.empty() ? std::max(1.0, clock.seconds() / kind.indivisible_seconds(drawn(0))) : 0;
    for (const double ratio : ratios) factor += ratio / static_cast<double>(ratios.size());
    estimate.measured = estimate.measured && !ratios.empty();
    estimate.core_seconds[kind.plan] += factor * total;
    estimate.longest_task_seconds = std::max(estimate.longest_task_seconds, factor * longest);
  }

 private:
  std::optional<double> measure(const Demand& demand, Kind kind, double patience) const {
    Task task{.plan = demand.plan,
              .point = demand.point,
              .begin = demand.begin,
              .end = kind.theory ? demand.begin : demand.end,
              .theory = kind.theory};
    workload_.fill_in(task);
    ThreadPool pool(runner_, 1);
    pool.send(0, {.tasks = {task}, .budget_seconds = seconds_for_a_sample});
    const std::optional<Delivery> delivery = pool.receive(patience);
    if (!delivery || delivery->report.tasks.at(0).failed != 0) return std::nullopt;
    const TaskProgress& done = delivery->report.tasks[0];
    return kind.theory ? done.theory_seconds / demand.theory_seconds
                       : done.run_seconds / (demand.run_seconds * static_cast<float>(done.runs_done));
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
