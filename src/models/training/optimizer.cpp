#include "models/training/optimizer.hpp"

#include <cmath>

#ifndef ETASWEEP_TRAINING_OPTIMIZER_STEP
#define ETASWEEP_TRAINING_OPTIMIZER_STEP
namespace etasweep::training {

struct OptimizerStep {
  OptimizerSettings settings;
  std::span<double> weights;
  const double* gradient;
  double* velocity;
  double* squares;
  double rate;
  double scale;
  double first_correction;   // 1 - momentum^steps
  double second_correction;  // 1 - beta2^steps
};

}  // namespace etasweep::training
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/training/optimizer.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::training::HWY_NAMESPACE {

using One = simd::HWY_NAMESPACE::Pack<1>;

template <Method method, bool has_momentum>
void step_by(const OptimizerStep& step) {
  const auto [settings, weights, gradient, velocity, squares, rate, scale, first, second] = step;
  constexpr bool is_adam = method == Method::adam || method == Method::adamw;
  const One zero = One::all(0), mu = One::all(settings.momentum), decay = One::all(settings.weight_decay);
  const One length = One::all(is_adam ? rate / first : rate);
  const double root_correction = is_adam ? 1 / std::sqrt(second) : 1;
  for (std::size_t i = 0; i < weights.size(); i += One::lanes) {
    One w = One::load(&weights[i]);
    One g = One::load(gradient + i) * scale;
    if constexpr (method == Method::adamw) {
      w = w * (1 - rate * settings.weight_decay);
    } else {
      g = g.plus(decay, w);
    }
    One direction = g;
    if constexpr (has_momentum) {
      direction = (is_adam ? g * (1 - settings.momentum) : g).plus(mu, One::load(velocity + i));
      direction.store(velocity + i);
    }
    if constexpr (method == Method::nesterov) direction = g.plus(mu, direction);
    if constexpr (method == Method::sign)
      direction = One::if_less(zero, direction.abs(), direction.sign_bit() | One::all(1), direction);
    if constexpr (is_adam) {
      const One v = (One::load(squares + i) * settings.beta2).plus(g * (1 - settings.beta2), g);
      v.store(squares + i);
      direction = direction / (v.sqrt() * root_correction + 1e-8);
    }
    w.minus(length, direction).store(&weights[i]);
  }
}

template <Method method>
void step_by(const OptimizerStep& step) {
  step.settings.momentum > 0 ? step_by<method, true>(step) : step_by<method, false>(step);
}

void step_kernel(const OptimizerStep& step) {
  switch (step.settings.method) {
    case Method::sgd:
      return step_by<Method::sgd>(step);
    case Method::nesterov:
      return step_by<Method::nesterov>(step);
    case Method::sign:
      return step_by<Method::sign>(step);
    case Method::adam:
      return step_by<Method::adam>(step);
    case Method::adamw:
      return step_by<Method::adamw>(step);
  }
}

void flush_kernel(std::span<double> values, double least) {
  for (std::size_t i = 0; i < values.size(); i += One::lanes) {
    const One value = One::load(&values[i]);
    One::if_less(value.abs(), One::all(least), One::all(0), value).store(&values[i]);
  }
}

}  // namespace etasweep::training::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::training {

HWY_EXPORT(step_kernel);
HWY_EXPORT(flush_kernel);

Optimizer::Optimizer(const OptimizerSettings& settings, std::size_t size)
    : settings_(settings),
      velocity_(settings.momentum > 0 ? size : 0),
      squares_(settings.is_adam() ? size : 0) {}

void Optimizer::step(std::span<double> weights, const double* gradient, double rate, double scale) {
  constexpr double negligible = 1e-150;
  momentum_power_ = momentum_power_ < negligible ? 0 : momentum_power_ * settings_.momentum;
  beta2_power_ = beta2_power_ < negligible ? 0 : beta2_power_ * settings_.beta2;
  const OptimizerStep arrays{settings_,       weights, gradient, velocity_.data(),
                             squares_.data(), rate,    scale,    1 - momentum_power_,
                             1 - beta2_power_};
  HWY_DYNAMIC_DISPATCH(step_kernel)(arrays);
  // Whatever decays for ever would end among the slow denormal numbers.
  if (++steps_ % 64 != 0) return;
  for (const std::span<double> values : {weights, velocity(), std::span<double>(squares_)})
    HWY_DYNAMIC_DISPATCH(flush_kernel)(values, negligible);
}

}  // namespace etasweep::training
#endif
