#include "models/mlp/engine/kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/mlp/engine/kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/training/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::mlp::HWY_NAMESPACE {

using training::block;
using training::HWY_NAMESPACE::Eight;
using training::HWY_NAMESPACE::total;

double single_output_kernel(const SingleOutput& layer, double loss) {
  constexpr std::size_t most_rows = 8;
  const auto [values, labels, weights, gradient, slopes] = layer;
  for (std::size_t first = 0; first < values.rows; first += most_rows) {
    const std::size_t rows = std::min(most_rows, values.rows - first), start = first * values.stride;
    double errors[most_rows];
    for (std::size_t i = 0; i < rows; ++i) {
      const double* const row = values.data + start + i * values.stride;
      Eight sums = Eight::all(0);
      for (std::size_t j = 0; j < values.columns; j += block)
        sums = sums.plus(Eight::load(row + j), Eight::load(weights + j));
      errors[i] = total(sums) - labels[first + i];
      loss += errors[i] * errors[i] / 2;
    }
    for (std::size_t j = 0; j < values.columns; j += block) {
      const Eight w = Eight::load(weights + j);
      Eight sums = Eight::load(gradient + j);
      for (std::size_t i = 0, at = start + j; i < rows; ++i, at += values.stride) {
        const Eight error = Eight::all(errors[i]);
        sums = sums.plus(error, Eight::load(values.data + at));
        (error * w * Eight::load(slopes + at)).store(slopes + at);
      }
      sums.store(gradient + j);
    }
  }
  return loss;
}

}  // namespace etasweep::mlp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::mlp {

HWY_EXPORT(single_output_kernel);

double through_single_output(const SingleOutput& layer, double loss) {
  return HWY_DYNAMIC_DISPATCH(single_output_kernel)(layer, loss);
}

}  // namespace etasweep::mlp
#endif
