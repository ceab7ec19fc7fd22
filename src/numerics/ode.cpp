#include "numerics/ode.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/norms.hpp"

namespace etasweep {
namespace {

/// An implicit step costs about this much of an explicit one, with its share of the Jacobians.
constexpr double implicit_cost = 0.2;

/// The implicit method is tried on systems up to this size.
constexpr std::size_t max_implicit_size = 400;

/// The most that an explicit step times the system's fastest rate may be. The method is stable up to 6, but
/// there its interpolant magnifies errors a hundredfold.
constexpr double max_explicit_reach = 2.5;

constexpr int max_rejections = 200;

}  // namespace

OdeSolver::OdeSolver(OdeSystem& system, std::vector<double> start, const OdeOptions& options)
    : system_(system), options_(options), y_(std::move(start)), previous_y_(y_), trial_(y_), error_(y_) {
  t_ = previous_t_ = reviewed_t_ = options.start_time;
  reviewed_y_ = y_;
  stages_.fill(y_);
  interpolant_.fill(y_);
  Vector& slope = stages_[dop853::end_stage];
  defined_ = derivative(t_, y_, slope);
  double speed = 1e-3;
  for (std::size_t i = 0; i < y_.size(); ++i)
    speed = std::max(speed, std::abs(slope[i]) / (1 + std::abs(y_[i])));
  h_ = 0.01 / speed;
  for (std::size_t i = 0; i < y_.size(); ++i) fastest_mode_.push_back(std::sin(static_cast<double>(i + 1)));
}

bool OdeSolver::derivative(double t, std::span<const double> y, std::span<double> slope) {
  options_.stop.poll();
  ++evaluations_;
  const auto finite = [](std::span<const double> values) {
    return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
  };
  return finite(y) && system_.derivative(t, y, slope) && finite(slope);
}

void OdeSolver::combine_stages(const dop853::Weights& weights, std::size_t count, Vector& sum) const {
  std::fill(sum.begin(), sum.end(), 0);
  for (std::size_t stage = 0; stage < count; ++stage) {
    const double weight = weights[stage];
    if (weight == 0) continue;
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * stages_[stage][i];
  }
}

bool OdeSolver::compute_stage(std::size_t stage, double t, const Vector& y, double h) {
  combine_stages(dop853::couplings[stage], stage, trial_);
  for (std::size_t i = 0; i < y.size(); ++i) trial_[i] = y[i] + h * trial_[i];
  return stage == dop853::end_stage || derivative(t + dop853::nodes[stage] * h, trial_, stages_[stage]);
}

double OdeSolver::scaled_norm(const Vector& error, double relative, double absolute) const {
  double sum = 0;
  for (std::size_t i = 0; i < error.size(); ++i) {
    const double scaled =
        error[i] /
        (absolute + relative * std::max({std::abs(y_[i]), std::abs(trial_[i]), options_.least_size}));
    sum += scaled * scaled;
  }
  return std::sqrt(sum / static_cast<double>(error.size()));
}

double OdeSolver::explicit_step(double h) {
  for (std::size_t stage = 1; stage <= dop853::end_stage; ++stage) {
    if (!compute_stage(stage, t_, y_, h)) return not_a_number;
  }
  double motion = 0;
  for (std::size_t i = 0; i < y_.size(); ++i)
    motion = std::max(motion, std::abs(trial_[i] - y_[i]) / (1 + std::abs(y_[i])));
  const double least = std::max(options_.resting_tolerance, noise_);
  const double tolerance = std::max(least, options_.tolerance * std::min(1.0, 30 * motion));
  combine_stages(dop853::error5, dop853::end_stage, error_);
  const double fifth = h * scaled_norm(error_, tolerance, least);
  combine_stages(dop853::error3, dop853::end_stage, error_);
  const double third = h * scaled_norm(error_, tolerance, least);
  return fifth == 0 ? 0 : fifth * fifth / std::sqrt(fifth * fifth + 0.01 * third * third);
}

double OdeSolver::implicit_tolerance() const {
  return std::max(options_.implicit_allowance * options_.resting_tolerance, 10 * noise_);
}

double OdeSolver::implicit_step(double h) {
  return implicit_->attempt(*this, t_, h, implicit_tolerance(), trial_);
}

// An implicit step has last evaluated the system within its tolerance of the result.
bool OdeSolver::commit(double h) {
  if (!(implicit_ || derivative(t_ + h, trial_, stages_[dop853::end_stage])) || !system_.accept())
    return false;
  if (implicit_) implicit_->commit();
  noise_ = system_.noise();
  previous_t_ = t_;
  t_ += h;
  previous_y_.swap(y_);
  y_ = trial_;
  has_interpolant_ = false;
  ++steps_;
  progress_ += implicit_ ? implicit_cost : 1;
  return true;
}

// A system may change a little as it accepts a point, as when it refits a grid. The slope that a step takes
// over from the one before would then look like a jump.
void OdeSolver::renew_slope() {
  if (derivative(t_, y_, trial_)) stages_[0] = trial_;
}

// One round of the power method on the Jacobian, by a finite difference.
void OdeSolver::estimate_fastest_rate() {
  const auto length = [](const Vector& v) {
    return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  };
  const double distance = 1e-7 * (1 + length(y_));
  const double scale = distance / length(fastest_mode_);
  for (std::size_t i = 0; i < y_.size(); ++i) trial_[i] = y_[i] + scale * fastest_mode_[i];
  fastest_rate_ = 0;
  if (!derivative(t_, trial_, error_)) return;
  renew_slope();
  for (std::size_t i = 0; i < y_.size(); ++i) error_[i] -= stages_[0][i];
  if (!std::isnormal(length(error_))) return;
  fastest_rate_ = length(error_) / distance;
  fastest_mode_ = error_;
}

// The latest step's interpolant is the history that the implicit method needs, and tells how far it could
// step.
void OdeSolver::consider_implicit_method() {
  if (y_.size() > max_implicit_size || has_jumped_) return;
  std::vector<Vector> history(BackwardDifferences::longest_history, y_);
  const double spacing = (t_ - previous_t_) / static_cast<double>(history.size() - 1);
  for (std::size_t j = 1; j < history.size(); ++j) {
    if (!interpolate(t_ - static_cast<double>(j) * spacing, history[j])) return;
  }
  BackwardDifferences method(std::move(history), spacing);
  const double h = method.first_step(implicit_tolerance());
  // At the edge of stability the history rings with the fast modes, which the implicit method soon damps.
  const double latest = t_ - previous_t_;
  if (!(h > implicit_cost * latest * (latest * fastest_rate_ > 2 ? 0.4 : 1))) return;
  implicit_ = std::move(method);
  has_been_implicit_ = true;
  explicit_h_ = latest;
  h_ = std::min(h, latest);
}

// What came before a jump says nothing of what comes after it, so the history is a straight line.
void OdeSolver::restart_implicit_method() {
  h_ = 1e3 * least_span(t_);
  std::vector<Vector> history(3, y_);
  if (derivative(t_, y_, error_)) {
    for (std::size_t i = 0; i < y_.size(); ++i) {
      history[1][i] -= h_ * error_[i];
      history[2][i] -= 2 * h_ * error_[i];
    }
  }
  implicit_.emplace(std::move(history), h_);
  explicit_h_ = 0;
}

bool OdeSolver::leave_implicit_method() {
  implicit_.reset();
  return derivative(t_, y_, stages_[0]);
}

void OdeSolver::choose_method() {
  const bool at_review = progress_ >= static_cast<double>(options_.steps_between_reviews);
  if (at_review) review_progress();
  if (std::isinf(t_)) return;
  if (implicit_) {
    if (has_jumped_)
      restart_implicit_method();
    else
      h_ = implicit_->next_step(implicit_tolerance());
    return;
  }
  const bool measures_rate = steps_ % 4 == 3;
  if (at_review || (measures_rate && h_ * fastest_rate_ > 1 && !has_been_implicit_))
    consider_implicit_method();
  if (implicit_) return;
  stages_[0] = stages_[dop853::end_stage];
  if (measures_rate) estimate_fastest_rate();
  if (h_ * fastest_rate_ > max_explicit_reach) h_ = max_explicit_reach / fastest_rate_;
}

void OdeSolver::review_progress() {
  // At a fixed point implicit steps grow without bound, unless noise in the derivative holds them back.
  if (options_.may_rest && stands_still()) {
    if (t_ > 1.01 * reviewed_t_)
      t_ = infinity;
    else if (undefined_ > progress_ / 4)
      defined_ = false;  // It is stuck at the edge of the domain.
  }
  // A smooth system has few steps rejected, and none that are tiny beside its fastest time. Else noise
  // decides.
  const bool crawls =
      !implicit_ && fastest_rate_ > 0 && (t_ - reviewed_t_) * fastest_rate_ < 1e-3 * progress_;
  if ((crawls || rejected_ > progress_ / 10) && options_.tolerance < options_.loosest_tolerance) {
    options_.tolerance *= 10;
    options_.resting_tolerance *= 10;
  }
  progress_ = rejected_ = undefined_ = 0;
  has_been_implicit_ = false;
  reviewed_t_ = t_;
  reviewed_y_ = y_;
}

bool OdeSolver::stands_still() const {
  const double allowed = 10 * options_.tolerance;
  for (std::size_t i = 0; i < y_.size(); ++i) {
    if (std::abs(y_[i] - reviewed_y_[i]) > allowed * (1 + std::abs(y_[i]))) return false;
  }
  return true;
}

void OdeSolver::plan_next_step(double h, double factor, bool was_rejected) {
  const bool is_free = h == h_;
  trend_.add(h, relative_distance(y_, previous_y_), is_free && !implicit_ && factor < 3 ? h * factor : 0);
  if (is_free) h_ *= std::min(factor * trend_.shrinkage(), was_rejected || t_ < undefined_t_ ? 1.0 : 3.0);
}

// A pole is fewer steps of the latest size away than these, and the system is not defined beyond it.
bool OdeSolver::runs_into_pole(double wanted) {
  constexpr double steps = 30;
  if (implicit_ || !trend_.nears_pole() || !(t_ + steps * (t_ - previous_t_) < wanted)) return false;
  for (std::size_t i = 0; i < y_.size(); ++i) trial_[i] = y_[i] + steps * (y_[i] - previous_y_[i]);
  return !derivative(t_, trial_, error_);
}

bool OdeSolver::step(double wanted) {
  defined_ = defined_ && (std::isinf(t_) || !runs_into_pole(wanted));
  if (!defined_) return false;
  if (std::isfinite(t_)) choose_method();
  if (!defined_ || std::isinf(t_)) return defined_;
  for (int rejections = 0; rejections < max_rejections && evaluations_ < options_.max_evaluations;
       ++rejections) {
    if (implicit_ && h_ < implicit_cost / 4 * explicit_h_ && !leave_implicit_method()) break;
    const double h = system_.smooth_span(t_, h_);
    has_jumped_ = h < h_ && h <= least_span(t_);
    const double error = implicit_ ? implicit_step(h) : explicit_step(h);
    const double factor = 0.9 * std::pow(error, implicit_ ? -1.0 / (implicit_->order() + 1.0) : -1.0 / 8);
    if ((error <= 1 || (has_jumped_ && !std::isnan(error))) && commit(h)) {
      plan_next_step(h, factor, rejections > 0);
      return true;
    }
    // The edge of the region where the system is defined need not be found to the last digit.
    const bool inaccurate = error > 1;
    // At the edge of stability, explicit steps are rejected without any noise.
    if (inaccurate) rejected_ += implicit_ ? implicit_cost / 2 : h * fastest_rate_ < 1 ? 1 : 0;
    undefined_ += inaccurate ? 0 : 1;
    if (!inaccurate) undefined_t_ = t_ + h;
    if (inaccurate && !implicit_ && rejections == 0) renew_slope();
    // A second failure shows an error that falls more slowly than the order promises.
    h_ = h * (inaccurate ? std::clamp(factor, 0.2, rejections == 0 ? 1 : 0.5) : 0.25);
    if (h_ < (inaccurate ? 1e-14 : 1e-8) * t_) break;
  }
  return defined_ = false;
}

std::vector<double> OdeSolver::mean_slope() const {
  Vector slope = stages_[dop853::end_stage];
  for (std::size_t i = 0; steps_ > 0 && i < y_.size(); ++i)
    slope[i] = (y_[i] - previous_y_[i]) / (t_ - previous_t_);
  return slope;
}

bool OdeSolver::interpolate(double t, Vector& y) {
  if (implicit_) {
    implicit_->interpolate(t - t_, y);
    return true;
  }
  const double h = t_ - previous_t_;
  if (!has_interpolant_) {
    for (std::size_t stage = dop853::end_stage + 1; stage < dop853::stages; ++stage) {
      if (!compute_stage(stage, previous_t_, previous_y_, h)) return false;
    }
    for (std::size_t k = 0; k < 4; ++k)
      combine_stages(dop853::interpolant[k], dop853::stages, interpolant_[k]);
    has_interpolant_ = true;
  }
  const double s = (t - previous_t_) / h;
  const double r = 1 - s;
  const auto& c = interpolant_;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double change = y_[i] - previous_y_[i];
    const double early = h * stages_[0][i] - change;
    const double late = change - h * stages_[dop853::end_stage][i] - early;
    const double high = h * (c[0][i] + s * (c[1][i] + r * (c[2][i] + s * c[3][i])));
    y[i] = previous_y_[i] + s * (change + r * (early + s * (late + r * high)));
  }
  return true;
}

bool OdeSolver::solve_at(double t, std::vector<double>& y) {
  while (t_ < t) {
    if (!step(t)) return false;
  }
  y = y_;
  return t == t_ || std::isinf(t_) || interpolate(t, y);
}

}  // namespace etasweep
