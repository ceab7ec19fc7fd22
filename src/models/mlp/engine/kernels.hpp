// The last layer under the squared loss. With one output, matrix products would leave most lanes idle.
#pragma once

#include "models/training/matrix.hpp"

namespace etasweep::mlp {

/// Rows have whole blocks of columns.
struct SingleOutput {
  training::View values;  ///< g(h) of the last hidden layer, a row for each example.
  const double* labels;
  const double* weights;
  double* gradient;  ///< Of the summed loss in those weights; it is added to.
  double* slopes;    ///< g'(h), laid out like the values. It becomes the loss's derivative in h.
};

/// Returns `loss` plus the examples' losses.
double through_single_output(const SingleOutput& layer, double loss);

}  // namespace etasweep::mlp
