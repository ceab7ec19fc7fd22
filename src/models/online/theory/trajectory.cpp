#include "models/online/theory/trajectory.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/norms.hpp"

namespace etasweep::online {
namespace {

/// A solver stops short of a branch's end, so the state leaps over it along its slope. If that was not far
/// enough, as beside a pitchfork, the branch ends again at once, and the next leap is ten times as long.
constexpr double shortest_leap = 1e-6;
constexpr double longest_leap = 2e-3;

/// The fast variables may go to and fro between two branches for ever.
constexpr int most_changes = 24;

}  // namespace

Trajectory::Trajectory(Flow& flow, std::vector<double> start)
    : flow_(flow),
      options_(flow.options()),
      solver_(std::in_place, flow, start, options_),
      y_(std::move(start)) {}

bool Trajectory::change_branch() {
  if (solver_->is_spent() || !flow_.has_lost_branch() || ++changes_ > most_changes) return false;
  y_ = solver_->state();
  const std::vector<double> slope = solver_->mean_slope();
  const double speed = largest_magnitude(slope) / (1 + largest_magnitude(y_));
  // A state that hardly moves must not leap over a change of the schedule.
  const double crossing_time = std::min(1 / speed, 100 * (1 + time()));
  const bool has_come_far = time() - options_.start_time > 10 * leap_ * crossing_time;
  leap_ = has_come_far || leap_ == 0 ? shortest_leap : 10 * leap_;
  if (leap_ > longest_leap || !std::isfinite(speed)) return false;
  const double span = leap_ * crossing_time;
  for (std::size_t j = 0; j < y_.size(); ++j) y_[j] += span * slope[j];
  if (!flow_.change_branch(y_)) return false;
  options_.start_time = time() + span;
  options_.max_evaluations -= solver_->evaluations();
  solver_.emplace(flow_, y_, options_);
  return true;
}

bool Trajectory::step(double wanted) { return solver_->step(wanted) || change_branch(); }

std::optional<Observation> Trajectory::at(double alpha) {
  while (time() < alpha) {
    if (!step(alpha)) return std::nullopt;
  }
  return solver_->solve_at(std::max(alpha, options_.start_time), y_) ? flow_.observe(y_) : std::nullopt;
}

}  // namespace etasweep::online
