#include "sweep/workload.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "store/journal.hpp"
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
    headers_.push_back(plan.study.resolve(models));
    campaigns_.push_back(pending.groundwork ? std::make_unique<Campaign>(plan, std::move(*pending.groundwork))
                                            : nullptr);
    pending.groundwork.reset();
    add_spans(plans_.size() - 1, campaigns_.back() ? campaigns_.back()->advance(unstored_frames_)
                                                   : std::exchange(pending.remainder.missing, {}));
    remainders_.push_back(pending.remainder);
  }
}

Engine Workload::engine_of(std::size_t plan, std::uint32_t point) const {
  return campaigns_[plan] ? campaigns_[plan]->prober().engine_of(point) : plans_[plan].engines[point];
}

std::vector<double> Workload::values_of(std::size_t plan, std::uint32_t point) const {
  return campaigns_[plan] ? campaigns_[plan]->prober().values_of(point) : plans_[plan].points.row(point);
}

void Workload::add_spans(std::size_t plan, const std::vector<Span>& spans) {
  const StudyHeader& header = headers_[plan];
  for (const Span& missing : spans) {
    const Request request{header, Point(header.schema(), values_of(plan, missing.point)),
                          engine_of(plan, missing.point)};
    const std::uint32_t runs = campaigns_[plan] ? campaigns_[plan]->prober().runs_of(missing.point)
                                                : plans_[plan].runs[missing.point];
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
         .plan = static_cast<std::uint16_t>(plans_[plan].number),
         .log2_group = static_cast<std::uint8_t>(std::countr_zero(cost.group)),
         .ends_ensemble = missing.end == runs});
  }
}

std::string Workload::steer(std::string_view frames) {
  if (std::ranges::all_of(campaigns_, [](const auto& campaign) { return campaign == nullptr; })) return {};
  JournalReader reader{std::string(frames)};
  std::uint64_t offset = 0;
  while (const std::optional<Frame> frame = reader.next(offset)) {
    offset = frame->end;
    if (frame->kind != RecordKind::theory && frame->kind != RecordKind::block &&
        frame->kind != RecordKind::failure)
      continue;
    const std::unique_ptr<Campaign>& campaign = campaigns_.at(from_bytes<std::uint32_t>(frame->record));
    if (campaign) campaign->take(frame->kind, frame->record);
  }
  for (std::size_t plan = 0; plan < campaigns_.size(); ++plan) {
    if (campaigns_[plan]) add_spans(plan, campaigns_[plan]->advance(unstored_frames_));
  }
  return std::exchange(unstored_frames_, {});
}

std::pair<std::uint64_t, Remainder> Workload::counts() const {
  std::uint64_t points = 0;
  Remainder total;
  for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
    const Campaign* campaign = campaigns_[plan].get();
    const Remainder& remainder = campaign != nullptr ? campaign->prober().counts() : remainders_[plan];
    points += campaign != nullptr ? campaign->prober().points_asked() : plans_[plan].points.size();
    total.points_reused += remainder.points_reused;
    total.runs_reused += remainder.runs_reused;
    total.runs_missing += remainder.runs_missing;
  }
  return {points, total};
}

double Workload::work_ahead() const {
  double work = 0;
  for (const std::unique_ptr<Campaign>& campaign : campaigns_) work += campaign ? campaign->work_ahead() : 0;
  return work;
}

void Workload::fill_in(Task& task) const {
  task.engine = engine_of(task.plan, task.point);
  task.values = values_of(task.plan, task.point);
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

}  // namespace etasweep
