// Averages of activations over normal laws, by quadrature. They are good to about 10⁻¹² at any correlation.
#pragma once

#include "models/activations/activation.hpp"

namespace etasweep {

/// Two jointly normal variables x and y. Their covariance matrix may be singular.
struct NormalPair {
  double mean_x = 0;
  double mean_y = 0;
  double variance_x = 1;
  double variance_y = 1;
  double covariance = 0;
};

/// The derivative of a jump counts as a delta function.
struct PairAverages {
  double value_value = 0;      ///< ⟨g(x) h(y)⟩.
  double slope_value = 0;      ///< ⟨g′(x) h(y)⟩.
  double slope_slope = 0;      ///< ⟨g′(x) h′(y)⟩.
  double curvature_value = 0;  ///< ⟨g″(x) h(y)⟩.
};

/// Where g itself jumps, only value_value is meaningful.
PairAverages pair_averages(const Activation& g, const Activation& h, const NormalPair& law);

}  // namespace etasweep
