// With f the response of descent.hpp, e = 1 - xi f, nu the law of the non-zero eigenvalues and nu_C the same
// law weighted by C (Boes and Opper, eqs. 15 and 16, in a form that is regular at alpha = 1):
//
//     R  = H int xi f dnu_C                  Q = int (H^2 xi + sigma^2) xi f^2 dnu_C
//     et = [ int (H^2 xi + sigma^2) e^2 dnu + sigma^2 max(0, alpha - 1) ] / (2 alpha)
//     eg = [ G - H^2 + H^2 (unseen + int e^2 dnu_C) + sigma^2 int xi f^2 dnu_C ] / 2
//
// The last equals (G - 2 H R + Q)/2, but has only positive terms, and so stays accurate as eg -> 0.
#include "models/batch/theory/learning_curve.hpp"

#include <algorithm>
#include <cmath>

#include "models/batch/kernels.hpp"

namespace etasweep::batch {
namespace {

constexpr double log_range = 750;  // exp leaves the range of doubles beyond this.

}  // namespace

double slowest_log_root(const Setup& setup) {
  const double lower_margin = setup.top_margin + setup.descent.eta * setup.support.width;
  return std::max(Root(setup.descent, setup.support.lower.xi, lower_margin).log_size,
                  Root(setup.descent, setup.support.upper.xi, setup.top_margin).log_size);
}

LearningCurve::LearningCurve(const Setup& setup, StopToken stop)
    : setup_(setup),
      stop_(stop),
      moments_(moments_of(setup.teacher)),
      signal_(moments_.H * moments_.H),
      noise_(moments_.unlearnable + setup.noise * setup.noise),
      spectrum_(spectrum_of(setup.alpha, setup.covariance)),
      slowest_(slowest_log_root(setup)),
      modes_(setup.descent) {}

Root LearningCurve::root_at(bool upper, double x) const {
  return {setup_.descent, spectrum_->eigenvalue(upper, x),
          setup_.top_margin + setup_.descent.eta * spectrum_->below_top(upper, x)};
}

// A panel is split until three things are smooth on it: the poles at xi = 0 and xi = -lambda, the density,
// and z^t. The last may vary more, the further it lies below its largest value on the spectrum.
bool LearningCurve::needs_splitting(const Panel& panel) {
  const double near = spectrum_->eigenvalue(panel.upper, panel.from);
  const double far = spectrum_->eigenvalue(panel.upper, panel.to);
  const double shift = near > 0 ? 0 : setup_.descent.decay;  // At alpha = 1 the pole at 0 cancels.
  if (near + shift > 0 && far + shift > 10 * (near + shift) && panel.to > 1e-150) return true;
  if (!spectrum_->resolved_on(panel)) return true;

  const double t = octave_.first;
  const bool low_degree = t == 0;
  const bool out_of_range = std::isinf(t) || t * std::abs(slowest_) > log_range;
  if (low_degree || out_of_range || panel.to - panel.from < 1e-9 * panel.to) return false;
  const Root a = root_at(panel.upper, panel.from);
  const Root b = root_at(panel.upper, panel.to);
  const double depth = t * (slowest_ - std::max(a.log_size, b.log_size));
  if (!(depth < 40 + 2 * std::log(octave_.end))) return false;
  const double variation = std::min(1.0, std::abs(a.log_size - b.log_size)) + std::abs(a.phase() - b.phase());
  const double allowed = 12 + depth * (a.oscillates() || b.oscillates() ? 0.25 : 4);
  return octave_.end * variation > allowed;
}

void LearningCurve::add_nodes(const Panel& panel) {
  stop_.poll();
  if (needs_splitting(panel)) {
    for (const Panel& half : panel.halves()) add_nodes(half);
    return;
  }
  for (const SpectralNode& node : spectrum_->nodes(panel)) {
    modes_.add(spectrum_->eigenvalue(panel.upper, node.x),
               setup_.top_margin + setup_.descent.eta * spectrum_->below_top(panel.upper, node.x));
    label_power_.push_back(node.mass * (signal_ * modes_.xi().back() + noise_));
    weighted_mass_.push_back(node.weighted_mass);
  }
}

void LearningCurve::build_rule() {
  constexpr std::size_t usual_size = 8 * panel_points;
  modes_.clear(usual_size);
  for (std::vector<double>* weights : {&label_power_, &weighted_mass_}) {
    weights->clear();
    weights->reserve(usual_size);
  }
  for (const bool upper : {false, true}) add_nodes({.upper = upper});
  const double middle = modes_.xi().back();
  while (modes_.size() % block != 0)
    modes_.add(middle, setup_.descent.margin(middle));  // Weightless, to fill the last block.
  for (std::vector<double>* weights : {&label_power_, &weighted_mass_}) weights->resize(modes_.size());
}

void LearningCurve::evaluate(double t) {
  stop_.poll();
  if (t < octave_.first || t >= octave_.end) {
    const double first = t < 4 ? 0 : std::exp2(std::logb(t));
    octave_ = {first, std::max(4.0, 2 * first)};
    build_rule();
  }
  modes_.evaluate(t);
  time_ = t;
}

// While momentum rings, a search asks for every time in turn, and the rule has many nodes.
void LearningCurve::evaluate_in_search(double t) {
  if (t != time_ + 1 || t >= octave_.end || t <= 64 || t > ringing_time()) return evaluate(t);
  stop_.poll();
  modes_.advance();
  time_ = t;
}

double LearningCurve::ringing_time() const {
  return setup_.descent.ringing_time(setup_.support.lower.xi, setup_.support.upper.xi);
}

// The top mode alternates in sign, so R has no limit.
CurvePoint LearningCurve::overflowed(double t) const {
  const double R = std::isinf(t) ? not_a_number : (std::fmod(t, 2) == 1 ? infinity : -infinity);
  return {.eg = infinity, .et = infinity, .R = R, .Q = infinity};
}

CurvePoint LearningCurve::at(double t) {
  if (setup_.top_margin < 0 && t * slowest_ > log_range) return overflowed(t);
  evaluate(t);
  auto [fitted, fitted_squared, variance, missed, training] =
      spectral_sums(modes_.arrays(), weighted_mass_.data(), label_power_.data());
  if (std::isinf(t) && setup_.alpha == 1 && setup_.descent.decay == 0) variance = infinity;  // int dnu / xi
  const double from_noise = noise_ > 0 ? noise_ * variance : 0;
  const CurvePoint point{
      .eg = (moments_.unlearnable + signal_ * (setup_.support.unseen + missed) + from_noise) / 2,
      .et = (training + noise_ * std::max(0.0, setup_.alpha - 1)) / (2 * setup_.alpha),
      .R = moments_.H * fitted,
      .Q = signal_ * fitted_squared + from_noise};
  return std::isnan(point.eg + point.et + point.Q) ? overflowed(t) : point;
}

// eg(t+1) - eg(t) = int xi step [ sigma^2 (f + f') - H^2 (e + e') ] dnu_C / 2, with primes for t + 1.
bool LearningCurve::rises_after(double t) {
  evaluate_in_search(t);
  double change = 0;
  double magnitude = 0;
  for (std::size_t k = 0; k < modes_.size(); ++k) {
    const double xi = modes_.xi()[k];
    const double step = modes_.step(k);
    const double gained = noise_ * (2 * modes_.response(k) + step);
    const double lost = signal_ * (2 * (modes_.final_misfit(k) + modes_.transient(k)) - xi * step);
    const double weight = weighted_mass_[k] * xi * step;
    change += weight * (gained - lost);
    magnitude += std::abs(weight) * (std::abs(gained) + std::abs(lost));
  }
  return change > 1e-14 * magnitude + 1e-290;
}

double LearningCurve::excess_training_error(double t) {
  if (t * slowest_ > log_range) return infinity;
  evaluate_in_search(t);
  double excess = 0;
  for (std::size_t k = 0; k < modes_.size(); ++k) {
    const double transient = modes_.transient(k);
    excess += label_power_[k] * transient * (transient + 2 * modes_.final_misfit(k));
  }
  return excess / (2 * setup_.alpha);
}

}  // namespace etasweep::batch
