// Departures from the teacher that leave the network's function as it is. No example corrects them, so they
// would outlast every decaying mode and hold the measured rate at 0, though they add nothing to eg.
//
// A homogeneous unit, such as relu, has one where w is trained, and its bias is trained or 0: J and bias grow
// as w shrinks. A linear network has many, since only Σ w_i J_i and Σ w_i bias_i matter.
#pragma once

#include "models/online/engines/students.hpp"

namespace etasweep::online {

class ZeroModes {
 public:
  explicit ZeroModes(const Runs& runs);

  bool empty() const { return basis_.rows() == 0; }

  /// Projects the zero modes out of `along`, w and bias. That changes no later error e.
  void remove_from(Snapshot& departure) const;

  /// The same projection across the teacher's frame, as Students::replace takes it.
  const Matrix& mixing() const { return mixing_; }

 private:
  Matrix basis_;  ///< Orthonormal rows over (along, w, bias), which span the zero modes or else all the rest.
  bool spans_the_rest_ = false;
  Matrix mixing_;
};

}  // namespace etasweep::online
