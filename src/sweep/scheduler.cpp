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

std::uint64_t point_key(const Demand& demand) { return std::uint64_t{demand.plan} << 32 | demand.point; }

// The longest stretch that cannot be shared out, in powers of two. Coarse classes keep neighbours together.
int cost_class(const Demand& demand) {
  const auto runs = static_cast<float>(std::min(demand.group(), demand.end - demand.begin));
  return std::ilogb(std::max({demand.theory_seconds, runs * demand.run_seconds, 1e-3F}));
}

}  // namespace

Scheduler::Scheduler(std::deque<Demand> demands, std::size_t workers)
    : waiting_(std::move(demands)), under_way_(workers) {
  const auto before = [](const Demand& a, const Demand& b) {
    return std::tuple(-cost_class(a), point_key(a), a.begin) <
           std::tuple(-cost_class(b), point_key(b), b.begin);
  };
  if (!std::is_sorted(waiting_.begin(), waiting_.end(), before))
    std::sort(waiting_.begin(), waiting_.end(), before);
  for (const Demand& demand : waiting_) {
    if (demand.plan >= calibrations_.size()) calibrations_.resize(demand.plan + 1);
    account(demand, 1);
  }
}

void Scheduler::Calibration::record(double measured_seconds, double estimated_seconds) {
  measured += measured_seconds;
  estimated += estimated_seconds;
}

void Scheduler::account(const Demand& demand, double sign) {
  calibrations_[demand.plan].theory.outstanding += sign * demand.theory_seconds;
  calibrations_[demand.plan].runs.outstanding += sign * demand.run_seconds * (demand.end - demand.begin);
}

bool Scheduler::has_failed(const Demand& demand) const {
  return !failed_.empty() && failed_.contains(point_key(demand));
}

double Scheduler::expected_seconds(const Demand& demand) const {
  const PlanCalibration& calibration = calibrations_[demand.plan];
  return calibration.theory.factor() * demand.theory_seconds +
         calibration.runs.factor() * demand.run_seconds * (demand.end - demand.begin);
}

double Scheduler::seconds_left() const {
  double seconds = 0;
  for (const auto& [theory, runs] : calibrations_) {
    seconds += theory.factor() * theory.outstanding + runs.factor() * runs.outstanding;
  }
  return std::max(seconds, 0.0);
}

double Scheduler::seconds_of(std::size_t worker) const {
  double seconds = 0;
  for (const Demand& part : under_way_.at(worker)) seconds += expected_seconds(part);
  return seconds;
}

// Guided self-scheduling: bundles shrink with the work that is left, so that the workers end together.
double Scheduler::bundle_seconds() const {
  const auto workers = static_cast<double>(under_way_.size());
  const double master_round = workers * master_seconds_per_message;
  const double longest = std::clamp(3 * master_round, 0.2, 0.6);
  return std::clamp(seconds_left() / (4 * workers), std::clamp(master_round, 1e-3, longest), longest);
}

// Takes about `seconds` of work off the front of a demand: all of it, or an aligned subtree of whole groups.
Demand Scheduler::cut(Demand& demand, double seconds) const {
  Demand part = demand;
  const PlanCalibration& calibration = calibrations_[demand.plan];
  const double run_seconds = calibration.runs.factor() * demand.run_seconds;
  const double theory_seconds = calibration.theory.factor() * demand.theory_seconds;
  seconds = std::max(seconds,
                     static_cast<double>(under_way_.size()) * demand.block_bytes * master_seconds_per_byte);
  if (demand.begin < demand.end && expected_seconds(demand) > seconds) {
    const double affordable = std::clamp((seconds - theory_seconds) / run_seconds, 1.0, 0x1p30);
    const std::uint32_t size =
        std::max(std::bit_floor(static_cast<std::uint32_t>(affordable)), demand.group());
    const std::uint64_t boundary = (std::uint64_t{demand.begin} / size + 1) * size;
    part.end = theory_seconds > seconds
                   ? demand.begin
                   : static_cast<std::uint32_t>(std::min<std::uint64_t>(boundary, demand.end));
    part.ends_ensemble = demand.ends_ensemble && part.end == demand.end;
  }
  demand.begin = part.end;
  demand.theory_seconds = 0;
  return part;
}

Bundle Scheduler::assign(std::size_t worker) {
  std::vector<Demand>& parts = under_way_.at(worker);
  require(parts.empty(), "a worker has one bundle at a time");
  const double target = bundle_seconds();
  Bundle bundle;
  double filled = 0;
  while (!waiting_.empty() && parts.size() < most_tasks_in_a_bundle) {
    Demand& demand = waiting_.front();
    if (has_failed(demand)) {
      account(demand, -1);
      waiting_.pop_front();
      continue;
    }
    Demand rest = demand;
    const Demand part = cut(rest, target);
    if (!parts.empty() && filled + expected_seconds(part) > target) break;
    demand = rest;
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
  bundle.budget_seconds =
      parts.size() == 1 && filled > target ? 2 * filled : std::min(3 * target, longest_budget);
  busy_ += parts.empty() ? 0 : 1;
  return bundle;
}

void Scheduler::report(std::size_t worker, const std::vector<TaskProgress>& progress) {
  std::vector<Demand>& parts = under_way_.at(worker);
  require(!parts.empty() && progress.size() <= parts.size(), "a report answers a bundle");
  for (std::size_t i = parts.size(); i-- > 0;) {
    Demand rest = parts[i];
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
