// The loss as a function of the outputs F, which have a row for each example. It is the cross-entropy, or the
// squared loss where `classes` is null.
#pragma once

#include "models/mlp/setup.hpp"

namespace etasweep::mlp {

/// Sums over examples, taken in their order.
struct Tally {
  double loss = 0;
  double correct = 0;  ///< Those whose class has the largest output.
};

/// Adds the examples to the tally, and replaces F by the loss's derivative E.
void score(const Classes* classes, std::span<const double> labels, MutableView outputs, Tally& tally);

/// Replaces a change of F by the change of E that it brings.
void bend(const Classes* classes, std::span<const double> labels, View errors, MutableView changes);

}  // namespace etasweep::mlp
