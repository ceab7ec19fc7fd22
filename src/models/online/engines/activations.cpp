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
      return simd::erf_sigmoid;
    case Activation::relu:
      return apply_relu;
    case Activation::linear:
      return apply_linear;
    case Activation::tanh:
      return simd::tanh_sigmoid;
  }
  throw std::logic_error("internal error: every activation has an array form");
}

}  // namespace etasweep::online
