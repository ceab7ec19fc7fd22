// The activation functions as the engines use them: on whole arrays of fields.
#pragma once

#include <span>

#include "models/online/activation.hpp"

namespace etasweep::online {

/// Puts g(x) into `value`, which may be x itself, and g′(x) into `slope` unless that is null.
using ArrayActivation = void (*)(std::span<const double> x, double* value, double* slope);

ArrayActivation array_activation(Activation activation);

}  // namespace etasweep::online
