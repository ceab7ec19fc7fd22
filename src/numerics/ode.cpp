#include "numerics/ode.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parameter.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep {
namespace {

/// The order of the implicit method, and the number of its Euler sequences.
constexpr std::size_t implicit_order = 6;

/// The implicit method is tried on systems up to this size.
constexpr std::size_t max_implicit_size = 400;

/// The most that an explicit step times the system's fastest rate may be. The method is stable up to 6, but
/// there its interpolant magnifies errors a hundredfold.
constexpr double max_explicit_reach = 2.5;

constexpr int max_rejections = 200;

}  // namespace

Matrix jacobian_of(OdeSystem& system, double t, std::span<const double> y, std::span<const double> slope) {
  const bool central = slope.empty();
  Matrix jacobian(y.size(), y.size());
  std::vector<double> moved(y.begin(), y.end());
  std::vector<double> above(y.size());
  std::vector<double> below(slope.begin(), slope.end());
  below.resize(y.size());
  for (std::size_t j = 0; j < y.size(); ++j) {
    const double step = (central ? 2e-6 : 2e-8) * std::max(std::abs(y[j]), 0.5);
    moved[j] = y[j] + step;
    bool defined = system.derivative(t, moved, above);
    moved[j] = y[j] - step;
    if (central) defined = defined && system.derivative(t, moved, below);
    moved[j] = y[j];
    for (std::size_t i = 0; i < y.size(); ++i) {
      jacobian(i, j) = defined ? (above[i] - below[i]) / (central ? 2 * step : step) : not_a_number;
    }
  }
  return jacobian;
}

OdeSolver::OdeSolver(OdeSystem& system, std::vector<double> start, const OdeOptions& options)
    : system_(system), options_(options), y_(std::move(start)), previous_y_(y_), trial_(y_), error_(y_) {
  reviewed_y_ = y_;
  stages_.fill(y_);
  interpolant_.fill(y_);
  Vector& slope = stages_[dop853::end_stage];
  defined_ = evaluate(0, y_, slope);
  double speed = 1e-3;
  for (std::size_t i = 0; i < y_.size(); ++i)
    speed = std::max(speed, std::abs(slope[i]) / (1 + std::abs(y_[i])));
  h_ = 0.01 / speed;
  for (std::size_t i = 0; i < y_.size(); ++i) fastest_mode_.push_back(std::sin(static_cast<double>(i + 1)));
}

bool OdeSolver::evaluate(double t, const Vector& y, Vector& slope) {
  options_.stop.poll();
  ++evaluations_;
  const auto finite = [](const Vector& values) {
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
  return stage == dop853::end_stage || evaluate(t + dop853::nodes[stage] * h, trial_, stages_[stage]);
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

// n steps of (1 − (h/n) J) Δy = (h/n) f for n = 1, 2, ..., extrapolated to 1/n = 0 by Neville's scheme. The
// order does not rely on an exact J. The sums are increments, as extrapolation magnifies their rounding.
double OdeSolver::implicit_step(double t, const Vector& y, double h) {
  std::array<Vector, implicit_order> table;
  Vector slope(y.size());
  for (std::size_t n = 1; n <= implicit_order; ++n) {
    const double small = h / static_cast<double>(n);
    Matrix matrix = jacobian_;
    for (double& entry : matrix.values()) entry *= -small;
    for (std::size_t i = 0; i < y.size(); ++i) matrix(i, i) += 1;
    const LinearSolver solver(matrix);
    Vector& increment = table[n - 1];
    increment.assign(y.size(), 0);
    slope = stages_[0];
    for (std::size_t k = 0; k < n; ++k) {
      if (k > 0 && !evaluate(t + static_cast<double>(k) * small, trial_, slope)) return not_a_number;
      solver.solve(slope);
      for (std::size_t i = 0; i < y.size(); ++i) {
        increment[i] += small * slope[i];
        trial_[i] = y[i] + increment[i];
      }
    }
    for (std::size_t m = n - 1; m >= 1; --m) {
      const double ratio = static_cast<double>(m) / static_cast<double>(n - m);
      for (std::size_t i = 0; i < y.size(); ++i) {
        table[m - 1][i] = table[m][i] + ratio * (table[m][i] - table[m - 1][i]);
      }
    }
  }
  for (std::size_t i = 0; i < y.size(); ++i) {
    trial_[i] = y[i] + table[0][i];
    error_[i] = table[0][i] - table[1][i];
  }
  // This is the error of the next lower order, and it carries the derivative's rounding a thousandfold.
  const double tolerance = 3 * std::max(options_.tolerance, 100 * noise_);
  return scaled_norm(error_, tolerance, tolerance);
}

bool OdeSolver::commit(double h) {
  if (!evaluate(t_ + h, trial_, stages_[dop853::end_stage]) || !system_.accept()) return false;
  noise_ = system_.noise();
  previous_t_ = t_;
  t_ += h;
  previous_y_.swap(y_);
  y_ = trial_;
  has_interpolant_ = false;
  ++steps_;
  return true;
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
  if (!evaluate(t_, trial_, error_)) return;
  for (std::size_t i = 0; i < y_.size(); ++i) error_[i] -= stages_[0][i];
  if (!std::isnormal(length(error_))) return;
  fastest_rate_ = length(error_) / distance;
  fastest_mode_ = error_;
}

void OdeSolver::choose_method() {
  if (!implicit_ && steps_ % 4 == 3) estimate_fastest_rate();
  if (!implicit_ && h_ * fastest_rate_ > max_explicit_reach) h_ = max_explicit_reach / fastest_rate_;
  if (implicit_ && h_ < explicit_h_) implicit_ = false;
  const bool at_review =
      steps_ > 0 && steps_ % options_.steps_between_reviews == 0 && y_.size() <= max_implicit_size;
  if (!implicit_ && !at_review) return;
  jacobian_ = jacobian_of(system_, t_, y_, stages_[0]);
  evaluations_ += y_.size();
  if (at_review) review_progress();
}

void OdeSolver::review_progress() {
  // An implicit step costs about this many explicit ones.
  const double cost = 3 + static_cast<double>(y_.size()) / 10;
  if (!implicit_ && implicit_step(t_, y_, cost * h_) <= 1) {
    implicit_ = true;
    explicit_h_ = h_;
    h_ *= cost;
  } else if (options_.may_rest && has_come_to_rest()) {
    t_ = infinity;
  }
  // A smooth system has few steps rejected; many mean that noise decides.
  if (rejected_ > options_.steps_between_reviews / 10 && options_.tolerance < options_.loosest_tolerance) {
    options_.tolerance *= 10;
    options_.resting_tolerance *= 10;
  }
  rejected_ = 0;
  reviewed_t_ = t_;
  reviewed_y_ = y_;
}

// At a fixed point implicit steps grow without bound, unless noise in the derivative holds them back.
bool OdeSolver::has_come_to_rest() const {
  const double allowed = 10 * options_.tolerance;
  for (std::size_t i = 0; i < y_.size(); ++i) {
    if (std::abs(y_[i] - reviewed_y_[i]) > allowed * (1 + std::abs(y_[i]))) return false;
  }
  return t_ > 1.01 * reviewed_t_;
}

bool OdeSolver::step() {
  if (!defined_) return false;
  stages_[0] = stages_[dop853::end_stage];
  if (std::isfinite(t_)) choose_method();
  if (std::isinf(t_)) return true;
  for (int rejections = 0; rejections < max_rejections && evaluations_ < options_.max_evaluations;
       ++rejections) {
    const double h = system_.smooth_span(t_, h_);
    const bool crosses_jump = h < h_ && h <= OdeSystem::least_span(t_);
    const double error = implicit_ ? implicit_step(t_, y_, h) : explicit_step(h);
    const double factor = 0.9 * std::pow(error, implicit_ ? -1.0 / implicit_order : -1.0 / 8);
    if ((error <= 1 || (crosses_jump && !std::isnan(error))) && commit(h)) {
      if (h == h_) h_ *= std::min(factor, rejections == 0 ? 3.0 : 1.0);
      return true;
    }
    // The edge of the region where the system is defined need not be found to the last digit.
    const bool inaccurate = error > 1;
    rejected_ += inaccurate ? 1 : 0;
    h_ = h * (inaccurate ? std::max(factor, 0.2) : 0.25);
    if (h_ < (inaccurate ? 1e-14 : 1e-8) * t_) break;
    if (implicit_ && h_ < explicit_h_) implicit_ = false;
  }
  return defined_ = false;
}

bool OdeSolver::interpolate(double t, Vector& y) {
  const double h = t_ - previous_t_;
  if (implicit_) {
    const bool defined = !std::isnan(implicit_step(previous_t_, previous_y_, t - previous_t_));
    y = trial_;
    return defined;
  }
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
    if (!step()) return false;
  }
  y = y_;
  return t == t_ || std::isinf(t_) || interpolate(t, y);
}

}  // namespace etasweep
