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

  double seconds(const CostedSpan& span) const {
    if (span.plan != plan) return 0;
    return theory ? span.theory_seconds : static_cast<double>(span.run_seconds) * (span.end - span.begin);
  }

  double indivisible_seconds(const CostedSpan& span) const {
    return theory ? seconds(span)
                  : std::min(seconds(span), static_cast<double>(span.run_seconds) * span.group());
  }
};

// Measured seconds over estimated ones.
struct Ratios {
  std::optional<double> mean;  // Of the tasks that ended.
  double least = 0;            // Of one that took most of the pilot's time, and did not end.
};

class Pilot {
 public:
  Pilot(Workload& workload, const Models& models)
      : workload_(workload),
        runner_({.studies = workload.headers()}, models),
        spans_(workload.take_spans()) {}

  void add_to(Estimate& estimate, Kind kind) {
    double total = 0;
    double longest = 0;
    for (const CostedSpan& span : spans_) {
      total += kind.seconds(span);
      longest = std::max(longest, kind.indivisible_seconds(span));
      if (kind.seconds(span) > 0)
        estimate.tasks += std::ceil(kind.seconds(span) / kind.indivisible_seconds(span));
    }
    if (total == 0) return;

    // If the typical task outlasts the pilot, shorter runs still tell this machine's speed. Shorter
    // theories are other calculations, and tell nothing.
    const Ratios ratios = sample(kind, longest);
    std::optional<double> factor = ratios.mean;
    if (!factor && !kind.theory) factor = sample(kind, seconds_for_a_kind / 3).mean;
    const double expected = factor.value_or(kind.theory ? 0 : 1);
    const bool is_lower_bound = ratios.least > (ratios.mean ? 2 * expected : expected);
    estimate.measured = estimate.measured && factor.has_value();
    estimate.is_lower_bound[kind.plan] = estimate.is_lower_bound[kind.plan] || is_lower_bound;
    const double correction = is_lower_bound && !ratios.mean ? ratios.least : factor.value_or(1);
    estimate.core_seconds[kind.plan] += correction * total;
    estimate.longest_task_seconds = std::max(estimate.longest_task_seconds, correction * longest);
  }

 private:
  // Points are drawn in proportion to their estimates, so the mean of measured/estimated corrects the sum.
  Ratios sample(Kind kind, double longest_task) const {
    std::vector<double> cumulative;
    cumulative.reserve(spans_.size());
    double total = 0;
    for (const CostedSpan& span : spans_) {
      cumulative.push_back(total += kind.indivisible_seconds(span) <= longest_task ? kind.seconds(span) : 0);
    }
    const Stopwatch clock;
    ThreadPool pool(runner_, 1);
    Ratios found;
    std::vector<double> ratios;
    for (int i = 0; i <= samples && total > 0 && clock.seconds() < seconds_for_a_kind; ++i) {
      const double position = std::fmod(0.5 + i * 0.6180339887498949, 1.0) * total;  // Even at any length.
      const CostedSpan& drawn = spans_[std::ranges::upper_bound(cumulative, position) - cumulative.begin()];
      const double left = seconds_for_a_kind - clock.seconds();
      pool.send(0, {.tasks = {task_for(drawn, kind)}, .budget_seconds = seconds_for_a_sample});
      const std::optional<Delivery> delivery = pool.receive(left);
      if (!delivery && left > seconds_for_a_kind / 2) found.least = left / kind.indivisible_seconds(drawn);
      if (!delivery) break;
      const TaskProgress& done = delivery->report.tasks.at(0);
      if (done.failed != 0) continue;
      ratios.push_back(kind.theory
                           ? done.theory_seconds / drawn.theory_seconds
                           : done.run_seconds / (drawn.run_seconds * static_cast<float>(done.runs_done)));
    }
    if (ratios.empty()) return found;
    // The first call of a model may fill caches that the sweep pays for once.
    if (ratios.size() > 2) ratios.erase(ratios.begin());
    found.mean = std::accumulate(ratios.begin(), ratios.end(), 0.0) / static_cast<double>(ratios.size());
    return found;
  }

  Task task_for(const CostedSpan& span, Kind kind) const {
    Task task{.plan = span.plan,
              .point = span.point,
              .begin = span.begin,
              .end = kind.theory ? span.begin : span.end,
              .theory = kind.theory};
    workload_.fill_in(task);
    return task;
  }

  Workload& workload_;
  Runner runner_;
  std::deque<CostedSpan> spans_;
};

}  // namespace

Estimate run_pilot(Workload& workload, const Models& models) {
  const std::size_t plans = workload.headers().size();
  Estimate estimate{.core_seconds = std::vector<double>(plans), .is_lower_bound = std::vector<bool>(plans)};
  Pilot pilot(workload, models);
  for (std::size_t plan = 0; plan < plans; ++plan) {
    for (const bool theory : {true, false})
      pilot.add_to(estimate, {static_cast<std::uint16_t>(plan), theory});
  }
  return estimate;
}

}  // namespace etasweep
