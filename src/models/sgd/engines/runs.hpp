// One run of each measure. The setup outlives it.
#pragma once

#include "models/sgd/engines/gradients.hpp"
#include "models/training/run.hpp"

namespace etasweep::sgd {

/// Weights on their way down.
struct Descent {
  explicit Descent(const RunSetup& setup)
      : weights(padded(setup.inputs)), gradient(weights.size()), optimizer(setup.optimizer, weights.size()) {}

  Vector weights;
  Vector gradient;  ///< Perhaps of part of a batch.
  training::Optimizer optimizer;
  double steps = 0;

  /// False if the budget ran out first.
  bool step(Gradients& gradients, double rate, Budget& budget) {
    if (budget.spent()) return false;
    const std::optional<double> factor = gradients.next(weights, gradient, budget);
    if (!factor) return false;
    optimizer.step(weights, gradient.data(), rate, *factor);
    ++steps;
    return true;
  }

  void transfer(Transfer& io) { io(weights, gradient, optimizer, steps); }
};

std::unique_ptr<training::Run> make_curve_run(const RunSetup& setup, std::uint32_t run);
std::unique_ptr<training::Run> make_stability_run(const RunSetup& setup, std::uint32_t run);
std::unique_ptr<training::Run> make_critical_run(const RunSetup& setup, std::uint32_t run);

}  // namespace etasweep::sgd
