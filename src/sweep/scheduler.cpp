#include "sweep/scheduler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

namespace etasweep {
namespace {

constexpr std::size_t most_tasks_in_a_bundle = 4096;

// Finished work waits in a bundle for at most this long before it is journalled.
constexpr double longest_budget = 0.8;

// With each worker, bundles and blocks must last longer, or the master could not keep up with them.
constexpr double master_seconds_per_message = 2e-5;
constexpr double master_seconds_per_byte = 2e-9;

std::uint64_t point_key(const CostedSpan& span) { return std::uint64_t{span.plan} << 32 | span.point; }

// The longest stretch that cannot be shared out, in powers of two. Coarse classes keep neighbours together.
int cost_class(const CostedSpan& span) {
  const auto runs = static_cast<float>(std::min(span.group(), span.end - span.begin));
  return std::ilogb(std::max({span.theory_seconds, runs * span.run_seconds, 1e-3F}));
}

}  // namespace

Scheduler::Scheduler(std::deque<CostedSpan> spans, std::size_t workers)
    : waiting_(std::move(spans)), under_way_(workers), own_workers_(workers), crowd_{workers} {
  const auto before = [](const CostedSpan& a, const CostedSpan& b) {
    return std::tuple(-cost_class(a), point_key(a), a.begin) <
           std::tuple(-cost_class(b), point_key(b), b.begin);
  };
  if (!std::is_sorted(waiting_.begin(), waiting_.end(), before))
    std::sort(waiting_.begin(), waiting_.end(), before);
  for (const CostedSpan& span : waiting_) {
    if (span.plan >= calibrations_.size()) calibrations_.resize(span.plan + 1);
    account(span, 1);
  }
}

void Scheduler::add(const std::deque<CostedSpan>& spans) {
  for (const CostedSpan& span : spans) {
    if (span.plan >= calibrations_.size()) calibrations_.resize(span.plan + 1);
    account(waiting_.emplace_back(span), 1);
  }
}

void Scheduler::Calibration::record(double measured_seconds, double estimated_seconds) {
  measured += measured_seconds;
  estimated += estimated_seconds;
}

void Scheduler::account(const CostedSpan& span, double sign) {
  calibrations_[span.plan].theory.outstanding += sign * span.theory_seconds;
  calibrations_[span.plan].runs.outstanding += sign * span.run_seconds * (span.end - span.begin);
}

bool Scheduler::has_failed(const CostedSpan& span) const {
  return !failed_.empty() && failed_.contains(point_key(span));
}

double Scheduler::expected_seconds(const CostedSpan& span) const {
  const PlanCalibration& calibration = calibrations_[span.plan];
  return calibration.theory.factor() * span.theory_seconds +
         calibration.runs.factor() * span.run_seconds * (span.end - span.begin);
}

double Scheduler::seconds_left() const {
  double seconds = 0;
  for (const auto& [theory, runs] : calibrations_) {
    seconds += theory.factor() * theory.outstanding + runs.factor() * runs.outstanding;
  }
  return std::max(seconds, 0.0);
}

double Scheduler::seconds_of(std::size_t worker) const {
  if (worker >= under_way_.size()) return 0;
  double seconds = 0;
  for (const CostedSpan& part : under_way_[worker]) seconds += expected_seconds(part);
  return seconds;
}

// Guided self-scheduling: bundles shrink with the work that is left, so that the workers end together.
double Scheduler::bundle_seconds(bool for_guest) const {
  const double master_round = static_cast<double>(own_workers_) * master_seconds_per_message;
  const double longest = std::clamp(3 * master_round, 0.2, 0.6);
  const double share = seconds_left() / (4 * static_cast<double>(crowd_.workers));
  const double seconds = std::clamp(share, std::clamp(master_round, 1e-3, longest), longest);
  return for_guest ? std::max(seconds, std::clamp(share, crowd_.guest_seconds / 4, crowd_.guest_seconds))
                   : seconds;
}

std::vector<CostedSpan>& Scheduler::parts_of(std::size_t worker) {
  if (worker >= under_way_.size()) under_way_.resize(worker + 1);
  return under_way_[worker];
}

void Scheduler::reserve(const std::function<std::optional<Begun>(const CostedSpan&)>& first_begun) {
  const auto keep = [this](const CostedSpan& span) {
    if (span.begin < span.end || span.theory_seconds > 0) waiting_.push_back(span);
  };
  for (std::size_t left = waiting_.size(); left > 0; --left) {
    CostedSpan span = waiting_.front();
    waiting_.pop_front();
    while (const std::optional<Begun> begun = first_begun(span)) {
      CostedSpan before = span;
      before.end = begun->begin;
      before.ends_ensemble = false;
      CostedSpan part = span;
      part.begin = begun->begin;
      part.end = begun->end;
      part.ends_ensemble = span.ends_ensemble && part.end == span.end;
      (begun->theory ? before : part).theory_seconds = 0;
      keep(before);
      parts_of(begun->worker) = {part};
      ++busy_;
      span.begin = part.end;
      span.theory_seconds = 0;
    }
    keep(span);
  }
}

// Takes about `seconds` of work off the front of a span: all of it, or an aligned subtree of whole groups.
CostedSpan Scheduler::cut(CostedSpan& span, double seconds) const {
  CostedSpan part = span;
  const PlanCalibration& calibration = calibrations_[span.plan];
  const double run_seconds = calibration.runs.factor() * span.run_seconds;
  const double theory_seconds = calibration.theory.factor() * span.theory_seconds;
  seconds =
      std::max(seconds, static_cast<double>(crowd_.workers) * span.block_bytes * master_seconds_per_byte);
  if (span.begin < span.end && expected_seconds(span) > seconds) {
    const double affordable = std::clamp((seconds - theory_seconds) / run_seconds, 1.0, 0x1p30);
    const std::uint32_t size = std::max(std::bit_floor(static_cast<std::uint32_t>(affordable)), span.group());
    const std::uint64_t boundary = (std::uint64_t{span.begin} / size + 1) * size;
    part.end = theory_seconds > seconds
                   ? span.begin
                   : static_cast<std::uint32_t>(std::min<std::uint64_t>(boundary, span.end));
    part.ends_ensemble = span.ends_ensemble && part.end == span.end;
  }
  span.begin = part.end;
  span.theory_seconds = 0;
  return part;
}

Bundle Scheduler::assign(std::size_t worker) {
  std::vector<CostedSpan>& parts = parts_of(worker);
  require(parts.empty(), "a worker has one bundle at a time");
  const double target = bundle_seconds(worker >= own_workers_);
  Bundle bundle;
  double filled = 0;
  while (!waiting_.empty() && parts.size() < most_tasks_in_a_bundle) {
    CostedSpan& span = waiting_.front();
    if (has_failed(span)) {
      account(span, -1);
      waiting_.pop_front();
      continue;
    }
    CostedSpan rest = span;
    const CostedSpan part = cut(rest, target);
    if (!parts.empty() && filled + expected_seconds(part) > target) break;
    span = rest;
    if (rest.begin == rest.end) waiting_.pop_front();
    filled += expected_seconds(part);
    parts.push_back(part);
    bundle.tasks.push_back({.plan = part.plan,
                            .point = part.point,
                            .begin = part.begin,
                            .end = part.end,
                            .theory = part.theory_seconds > 0,
                            .ends_ensemble = part.ends_ensemble});
  }
  bundle.budget_seconds = parts.size() == 1 && filled > target
                              ? 2 * filled
                              : std::min(3 * target, std::max(longest_budget, 1.25 * target));
  bundle.expected_seconds = filled;
  busy_ += parts.empty() ? 0 : 1;
  return bundle;
}

void Scheduler::report(std::size_t worker, const std::vector<TaskProgress>& progress) {
  std::vector<CostedSpan>& parts = under_way_.at(worker);
  require(!parts.empty() && progress.size() <= parts.size(), "a report answers a bundle");
  for (std::size_t i = parts.size(); i-- > 0;) {
    CostedSpan rest = parts[i];
    const TaskProgress done = i < progress.size() ? progress[i] : TaskProgress{};
    require(done.runs_done <= rest.end - rest.begin, "a worker does no more than it was asked");
    account(rest, -1);
    spent_ += done.theory_seconds + done.run_seconds;
    if (done.failed != 0) {
      failed_.insert(point_key(rest));
      continue;
    }
    PlanCalibration& calibration = calibrations_[rest.plan];
    if (done.theory_done != 0)
      calibration.theory.record(done.theory_seconds, std::exchange(rest.theory_seconds, 0));
    if (done.runs_done > 0)
      calibration.runs.record(done.run_seconds, static_cast<double>(rest.run_seconds) * done.runs_done);
    rest.begin += done.runs_done;
    if (rest.theory_seconds == 0 && rest.begin == rest.end) continue;
    account(rest, 1);
    waiting_.push_front(rest);
  }
  parts.clear();
  --busy_;
}

}  // namespace etasweep
