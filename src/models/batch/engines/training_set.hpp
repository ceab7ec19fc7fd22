// One run's training set with its student, as either engine holds it.
//
// The engines work with A = X / sqrt N, y = labels / sqrt N and w = W / sqrt N. Then B = A^T A, the teacher
// w* has length 1, and a step is w += eta (A^T (y - A w) - lambda w) + mu (the last step). Lengths and
// overlaps of weights are taken with the covariance C as the metric.
#pragma once

#include <memory>

#include "models/batch/engines/bidiagonal.hpp"
#include "models/batch/engines/draws.hpp"

namespace etasweep::batch {

struct Observation {
  double R = 0;
  double Q = 0;
  double distance = 0;  ///< |w - H w*|^2 = 2 eg - (G - H^2), summed without cancellation.
  double residual = 0;  ///< |y - A w|^2 = 2 et P / N.
};

/// Observes weights and a teacher that are given in coordinates with the Euclidean metric. Leaves the
/// residual 0.
inline Observation observe(std::span<const double> weights, std::span<const double> teacher, double H) {
  Observation seen;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double offset = weights[k] - H * teacher[k];
    seen.R += weights[k] * teacher[k];
    seen.Q += weights[k] * weights[k];
    seen.distance += offset * offset;
  }
  return seen;
}

struct FixedPoint {
  Observation observation;
  bool stable = false;
};

class TrainingSet {
 public:
  virtual ~TrainingSet() = default;

  /// Draws what a first step needs. Everything else comes after it.
  virtual bool draw(Budget& budget) = 0;

  /// Observes the student, and then takes one step; or spends the budget on preparing for that, and returns
  /// false.
  virtual bool step(Observation& seen, Budget& budget) = 0;

  /// The squared length of the last step, in the metric of Q.
  virtual double squared_step() const = 0;

  /// Whether `solve` can find the fixed point more quickly than the singular values can.
  virtual bool solves_directly() const = 0;
  virtual bool solve(FixedPoint& result, Budget& budget) = 0;

  /// Fills `result`, which starts empty. No step can follow. If C = 1, the frame is the one column w*.
  /// Otherwise it is C^(1/2), and whitened_teacher() is C^(1/2) w*.
  virtual bool bidiagonalise(Bidiagonal& result, Budget& budget) = 0;
  virtual std::span<const double> whitened_teacher() const = 0;

  virtual void transfer(Transfer& io) = 0;
};

/// For Gaussian inputs with C = 1.
std::unique_ptr<TrainingSet> make_reduced_set(const RunSetup& setup, std::uint32_t run);

}  // namespace etasweep::batch
