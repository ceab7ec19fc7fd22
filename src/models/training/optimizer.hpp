// The optimisers, as PyTorch defines them. docs/training.md has their steps.
#pragma once

#include <cstdint>
#include <span>

#include "models/training/matrix.hpp"

namespace etasweep::training {

/// In the order of the choices of the parameter `optimizer`.
enum class Method : std::uint8_t { sgd, nesterov, sign, adam, adamw };

struct OptimizerSettings {
  Method method = Method::sgd;
  double momentum = 0;
  double beta2 = 0;
  double weight_decay = 0;

  /// Whether a step is linear in the gradients, so that moments close and stability has a meaning.
  bool is_linear() const { return method == Method::sgd || method == Method::nesterov; }
  bool is_adam() const { return method == Method::adam || method == Method::adamw; }
};

/// The optimiser of one array of weights.
class Optimizer {
 public:
  /// `size` is a multiple of `block`. Padding whose weights and gradients are 0 stays 0.
  Optimizer(const OptimizerSettings& settings, std::size_t size);

  /// One step at `rate`, for a loss whose gradient is `scale` times `gradient`.
  void step(std::span<double> weights, const double* gradient, double rate, double scale = 1);

  /// m; empty without momentum.
  std::span<double> velocity() { return velocity_; }

  void transfer(Transfer& io) { io(steps_, momentum_power_, beta2_power_, velocity_, squares_); }

 private:
  OptimizerSettings settings_;
  std::uint64_t steps_ = 0;
  double momentum_power_ = 1;
  double beta2_power_ = 1;
  Vector velocity_;
  Vector squares_;
};

}  // namespace etasweep::training
