#include "models/batch/descent.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/batch/kernels.hpp"

namespace etasweep::batch {

// Their amplitude mu^(t/2) has fallen to 4e-18 by then.
double Descent::ringing_time(double lowest, double highest) const {
  const double onset = std::pow(1 - std::sqrt(momentum), 2);
  const bool rings = momentum > 0 && eta * (highest + decay) > onset && margin(lowest) > onset;
  return rings ? -80 / std::log(momentum) : 0;
}

// The roots for the margin m are minus those for eta a = m, so the lesser of the two decides their size.
Root::Root(const Descent& descent, double xi, double margin) {
  const double mu = descent.momentum;
  const double load = descent.eta * (xi + descent.decay);
  const double m = std::min(load, margin);
  negative = margin < load;
  if (mu == 0) {
    log_size = std::log1p(-std::min(m, 1.0));
    return;
  }
  const double root_mu = std::sqrt(mu);
  const double onset = std::pow((1 - mu) / (1 + root_mu), 2);  // (1 - sqrt mu)^2
  const double discriminant = (onset - m) * (onset - m + 4 * root_mu);
  const double distance = std::sqrt(std::abs(discriminant));
  const double sum = 1 + mu - m;
  if (discriminant < 0 || m > onset) {
    log_size = std::log(mu) / 2;
    angle = std::atan2(distance, sum);
    split = std::sin(angle);
    return;
  }
  // (1 - z1)(1 - z2) = m gives 1 - z1 without cancellation.
  const bool near_one = m > mu - 1 && m < 0.5;
  log_size = near_one ? std::log1p(-2 * m / (1 - mu + m + distance)) : std::log((sum + distance) / 2);
  split = distance > 0 ? distance / (sum + distance) : 0;
}

double Root::phase() const { return negative ? std::numbers::pi - angle : angle; }

void Modes::clear(std::size_t expected) {
  roots_.clear();
  for (std::vector<double>* values : {&xi_, &inverse_, &log_size_, &sign_}) {
    values->clear();
    values->reserve(expected);
  }
}

void Modes::add(double xi, double margin) {
  const Root root(descent_, xi, margin);
  xi_.push_back(xi);
  inverse_.push_back(1 / (xi + descent_.decay));
  log_size_.push_back(root.log_size);
  sign_.push_back(root.negative ? -1 : 1);
  if (descent_.momentum > 0) roots_.push_back(root);
}

void Modes::evaluate(double t) {
  remaining_.resize(size());
  learnt_.resize(size());
  velocity_.resize(roots_.size());
  if (t == 0 || std::isinf(t)) {
    const double remaining = t == 0 ? 1 : 0;
    std::fill(remaining_.begin(), remaining_.end(), remaining);
    std::fill(velocity_.begin(), velocity_.end(), remaining);
    std::fill(learnt_.begin(), learnt_.end(), 1 - remaining);
    return;
  }
  raise_to_power({.log_size = log_size_, .sign = sign_, .power = remaining_, .complement = learnt_}, t);
  for (std::size_t k = 0; k < roots_.size(); ++k) evaluate_with_momentum(k, t);
}

// Starts from z^t and 1 - z^t for a real root z, and from +-|z|^t for a complex one. With
// U(t) = (z1^(t+1) - z2^(t+1)) / (z1 - z2), the velocity is U(t) and r(t) = U(t) - mu U(t-1).
void Modes::evaluate_with_momentum(std::size_t k, double t) {
  const Root& root = roots_[k];
  const double power = remaining_[k];
  if (power == 0) {
    velocity_[k] = 0;
    return;
  }
  const double mu = descent_.momentum;
  if (root.oscillates()) {
    const double half_sine = std::sin(t * root.angle / 2);
    const double versine = 2 * half_sine * half_sine;
    const double ratio =
        2 * half_sine * std::cos(t * root.angle / 2) / root.split;  // sin(t angle) / sin angle
    const double load = descent_.eta / inverse_[k];
    const double excess = sign_[k] * (1 - mu - load) / (2 * std::sqrt(mu)) * ratio - versine;
    velocity_[k] = power * (1 - versine + std::cos(root.angle) * ratio);
    remaining_[k] = power * (1 + excess);
    learnt_[k] -= power * excess;
    return;
  }
  // With q = z2 / z1 = 1 - 2 split, z2 U(t-1) is z1^t (q + ... + q^t), and r(t) = z1^t + (1 - z1) z2 U(t-1).
  const double gap = std::min(2 * root.split, 1.0);
  const double series = gap > 0 ? -(1 - gap) * std::expm1(t * std::log1p(-gap)) / gap : t;
  const double one_less_root = root.negative ? 1 + std::exp(root.log_size) : -std::expm1(root.log_size);
  velocity_[k] = power * (1 + series);
  remaining_[k] = power * (1 + one_less_root * series);
  learnt_[k] -= power * one_less_root * series;
}

void Modes::advance() {
  for (std::size_t k = 0; k < size(); ++k) {
    const double change = descent_.eta * (xi_[k] + descent_.decay) * velocity_[k];
    learnt_[k] += change;
    remaining_[k] -= change;
    velocity_[k] = descent_.momentum * velocity_[k] + remaining_[k];
  }
}

double Modes::step(std::size_t k) const {
  return descent_.eta * (roots_.empty() ? remaining_[k] : velocity_[k]);
}

}  // namespace etasweep::batch
