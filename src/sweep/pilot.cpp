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
    cumulative.reserve(spans_.size());
    double total = 0;
    for (const CostedSpan& span : spans_) {
      cumulative.push_back(total += kind.indivisible_seconds(span) <= longest_task ? kind.seconds(span) : 0);
    }
    const Stopwatch clock;
    ThreadPool pool(runner_, 1);
    std::vector<double> ratios;
    for (int i = 0; i <= samples && total > 0 && clock.seconds() < seconds_for_a_kind; ++i) {
      const double position = std::fmod(0.5 + i * 0.6180339887498949, 1.0) * total;  // Even at any length.
      const CostedSpan& drawn = spans_[std::ranges::upper_bound(cumulative, position) - cumulative.begin()];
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
  Estimate estimate{.core_seconds = std::vector<double>(workload.headers().size())};
  Pilot pilot(workload, models);
  for (std::size_t plan = 0; plan < estimate.core_seconds.size(); ++plan) {
    for (const bool theory : {true, false})
      pilot.add_to(estimate, {static_cast<std::uint16_t>(plan), theory});
  }
  return estimate;
}

}  // namespace etasweep
