// The kernels of the infinitely wide network (Jacot, Gabriel and Hongler 2018; Lee and others 2019).
#pragma once

#include "models/mlp/setup.hpp"

namespace etasweep::mlp {

/// Each has a row for each example of one set, and a column for each training example.
struct Kernels {
  /// <g g> of the last hidden layer. It is the last layer's part of the tangent kernel, and times
  /// init_scale^2 the covariance C of the initial outputs.
  PaddedMatrix last;
  PaddedMatrix hidden;  ///< The other layers' part of the tangent kernel.
  double trace = 0;     ///< The sum of <g g> between each example of the set and itself.
};

Kernels kernels_between(const Setup& setup, View inputs, View training, StopToken stop);

/// Estimated, for one pair of examples.
double kernel_nanoseconds(const Setup& setup);

}  // namespace etasweep::mlp
