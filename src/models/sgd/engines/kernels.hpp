// The inner loops of fresh examples. They follow the rules of models/training/kernels.hpp.
#pragma once

#include <span>

namespace etasweep::sgd {

struct Whitening {
  std::span<const double> deviations;
  const double* weights = nullptr;
  const double* teacher = nullptr;
  const double* probe = nullptr;
  double* departure = nullptr;  ///< Becomes u = deviations (weights - teacher).
};

struct WhitenedSums {
  double squared = 0;  ///< u u
  double along = 0;    ///< u probe
};

WhitenedSums whiten(const Whitening& arrays);

/// x = deviations (a u + b x)
void colour(std::span<const double> deviations, double a, const double* u, double b, double* x);

}  // namespace etasweep::sgd
