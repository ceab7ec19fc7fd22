// A step of sgd or nesterov along one eigenvector of H. With the gradient g, weight decay included,
//
//     w' = w - rate (on_gradient g + on_velocity m),        m' = momentum m + g.
//
// Where g = a w, the weight follows w(t+1) = trace w(t) - determinant w(t-1).
#pragma once

#include <algorithm>
#include <cmath>

#include "models/training/optimizer.hpp"

namespace etasweep::sgd {

struct LinearStep {
  explicit LinearStep(const training::OptimizerSettings& settings)
      : momentum(settings.momentum),
        decay(settings.weight_decay),
        look_ahead(settings.method == training::Method::nesterov ? momentum : 0),
        on_gradient(1 + look_ahead),
        on_velocity(look_ahead > 0 ? momentum * momentum : momentum) {}

  double momentum;
  double decay;
  double look_ahead;  ///< The momentum under nesterov, and else 0.
  double on_gradient;
  double on_velocity;

  /// A mode's `pull` is rate (lambda + decay). Above this one, its mean diverges.
  double most_pull() const { return 2 * (1 + momentum) / (1 + 2 * look_ahead); }

  /// 1 - determinant. The trace is 2 - damping - pull.
  double damping(double pull) const { return 1 - momentum + look_ahead * pull; }

  /// |x|^2 - 1 for the larger root x of x^2 - trace x + determinant, accurate however small the pull is.
  double squared_growth(double pull) const {
    const double sum = damping(pull) + pull, discriminant = sum * sum - 4 * pull;
    if (discriminant < 0) return -damping(pull);
    const double far = (sum + std::sqrt(discriminant)) / 2, near = pull / far;  // Both are 1 - x.
    return std::max(far * (far - 2), near * (near - 2));
  }

  /// The angle through which the mode swings in a step. It rises with the pull.
  double angle(double pull) const {
    const double determinant = 1 - damping(pull);
    if (determinant <= 0) return std::acos(0.0);
    return std::acos(std::clamp((1 + determinant - pull) / (2 * std::sqrt(determinant)), -1.0, 1.0));
  }
};

}  // namespace etasweep::sgd
