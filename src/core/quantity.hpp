// The declaration of something that a model computes. The archive's columns follow from it.
#pragma once

#include <string>
#include <vector>

#include "core/notation.hpp"

namespace etasweep {

/// How the values of single runs become columns. A run that leaves a value NaN is left out of it.
enum class Ensemble {
  none,
  mean,      ///< X_mean and X_sem, and with `keep: [runs]` X_median and X_runs.
  fraction,  ///< Every run gives 0 or 1, and the column X is their mean.
};

/// The leading way in which a mean at finite N differs from the theory, for extrapolation.
enum class FiniteSize {
  inverse_n,      ///< 1/N.
  spectral_edge,  ///< N^(-2/3).
  time_scale,  ///< 1/N if the parameter `scaling` is 0 or 1, and else N^(-s) and N^(s-1); and from a random
               ///< start, N^(-1/2).
  included,    ///< The theory is itself that of the point's N: there is nothing to extrapolate.
  unknown,     ///< `extrapolate` fits the power.
};

struct Quantity {
  std::string name;
  std::string description;
  bool theory = true;
  Ensemble ensemble = Ensemble::mean;
  bool over_time = false;               ///< A value for each recorded time.
  std::vector<std::string> dimensions;  ///< Up to two further axes, among Declaration::dimensions.
  std::string keep;                     ///< Computed only if the job's `keep` has this word.
  std::string theory_name;              ///< The theory column, where it is not X_theory.
  FiniteSize finite_size = FiniteSize::inverse_n;
  std::string censored_by;  ///< The fraction of runs whose value is only a lower bound, if there can be any.
  Notation notation;

  std::string theory_column() const { return theory_name.empty() ? name + "_theory" : theory_name; }
};

}  // namespace etasweep
