// The activation functions as the engines use them: on whole arrays of fields.
#pragma once

#include <span>

#include "models/online/activation.hpp"

namespace etasweep::online {

struct ArrayActivation {
  /// g(x) into `value`, which may be x itself, and g′(x) into `slope` unless that is null.
  void (*apply)(std::span<const double> x, double* value, double* slope);

  /// g(−x) = −g(x), so that a unit with J, w and bias all negated computes the same function.
  bool is_odd;
};

ArrayActivation array_activation(Activation activation);

}  // namespace etasweep::online
