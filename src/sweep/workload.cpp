#include "sweep/workload.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "store/state_names.hpp"

namespace etasweep {
namespace {

constexpr double least_task_seconds = 1e-6;
constexpr double seconds_per_merged_cell = 2e-9;

// Keeps a wild estimate from breaking the scheduler's sums.
float sane_seconds(double seconds, double least) {
  return static_cast<float>(std::isnan(seconds) ? 1 : std::clamp(seconds, least, 1e12));
}

}  // namespace

Workload::Workload(std::vector<PendingPlan> pending_plans, const Models& models) {
  for (PendingPlan& pending : pending_plans) {
    const Plan& plan = plans_.emplace_back(std::move(pending.plan));
    const StudyHeader header = plan.study.resolve(models);
    for (const Span& missing : std::exchange(pending.remainder.missing, {})) {
      const Request request{header, Point(header.schema(), plan.points.row(missing.point)),
                            plan.engines[missing.point]};
      const Cost cost = header.model->cost(request);
      require(std::has_single_bit(cost.group), "a group of runs is a power of two");
      const auto cells = static_cast<double>(missing.end > 0 ? header.run_layout(request.point).size() : 0);
      spans_.push_back(
          {.point = missing.point,
           .begin = missing.begin,
           .end = missing.end,
           .theory_seconds = missing.theory ? sane_seconds(cost.theory_seconds, least_task_seconds) : 0,
           .run_seconds = sane_seconds(cost.run_seconds + cells * seconds_per_merged_cell, 1e-8),
           .block_bytes = static_cast<float>(3 * sizeof(double) * cells),
           .plan = static_cast<std::uint16_t>(plan.number),
           .log2_group = static_cast<std::uint8_t>(std::countr_zero(cost.group)),
           .ends_ensemble = missing.end == plan.runs[missing.point]});
    }
  }
}

void Workload::fill_in(Task& task) const {
  task.engine = plans_[task.plan].engines[task.point];
  task.values = plans_[task.plan].points.row(task.point);
  if (saved_states_.empty()) return;
  const StudyHeader& header = plans_[task.plan].study.header;
  const Point point(header.schema(), task.values);
  const auto first_from = [&](std::uint32_t run) {
    return std::ranges::lower_bound(saved_states_, state_name_start(header, point, run));
  };
  task.saved_states.assign(first_from(task.begin), first_from(task.end));
}

std::vector<PortableHeader> Workload::headers() const {
  std::vector<PortableHeader> headers;
  headers.reserve(plans_.size());
  for (const Plan& plan : plans_) headers.push_back(plan.study);
  return headers;
}

double task_memory_bytes(const Request& request, std::uint32_t runs) {
  const Cost cost = request.study.model->cost(request);
  if (runs == 0) return cost.memory_bytes;
  const auto cells = static_cast<double>(request.study.run_layout(request.point).size());
  // A group's values, three moments at each level of the tree, and the kept runs as they are published.
  const double copies =
      cost.group + 3.0 * (std::bit_width(runs) + 1) + (request.study.keeps("runs") ? 4.0 * runs : 0);
  return cost.memory_bytes + sizeof(double) * cells * copies;
}

}  // namespace etasweep
