// A few hundred modes that stand for a whole spectrum up to a given time.
#pragma once

#include "models/sgd/theory/linear_step.hpp"
#include "models/sgd/theory/spectrum.hpp"

namespace etasweep::sgd {

/// What decides how fast a mode's moments can vary with its eigenvalue.
struct Resolution {
  LinearStep step;
  double top_rate = 0;       ///< The largest rate of any step.
  double summed_rates = 0;   ///< Over all steps.
  double swinging_time = 0;  ///< Until when the swings that momentum causes are to be followed.
};

/// Gauss rules of the measure, on panels that shrink towards the lowest eigenvalue and towards the edge of
/// stability. Their weights are positive, and sums of moments are right to about 1e-10.
Atoms gauss_rule(const Atoms& atoms, const Resolution& resolution);

}  // namespace etasweep::sgd
