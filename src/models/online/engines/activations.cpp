#include "models/online/engines/activations.hpp"

#include <algorithm>
#include <stdexcept>

#include "simd/functions.hpp"

namespace etasweep::online {
namespace {

void apply_relu(std::span<const double> x, double* value, double* slope) {
  if (slope != nullptr) std::transform(x.begin(), x.end(), slope, [](double z) { return z > 0 ? 1.0 : 0.0; });
  std::transform(x.begin(), x.end(), value, [](double z) { return z < 0 ? 0.0 : z; });
}

void apply_linear(std::span<const double> x, double* value, double* slope) {
  if (slope != nullptr) std::fill_n(slope, x.size(), 1.0);
  if (value != x.data()) std::copy(x.begin(), x.end(), value);
}

}  // namespace

ArrayActivation array_activation(Activation activation) {
  switch (activation) {
    case Activation::erf:
      return {.apply = simd::erf_sigmoid, .is_odd = true};
    case Activation::relu:
      return {.apply = apply_relu, .is_odd = false};
    case Activation::linear:
      return {.apply = apply_linear, .is_odd = true};
    case Activation::tanh:
      return {.apply = simd::tanh_sigmoid, .is_odd = true};
  }
  throw std::logic_error("internal error: every activation has an array form");
}

}  // namespace etasweep::online
