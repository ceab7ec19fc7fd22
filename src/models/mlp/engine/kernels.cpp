#include "models/mlp/engine/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/mlp/engine/kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/training/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::mlp::HWY_NAMESPACE {

using training::block;
using training::HWY_NAMESPACE::Eight;
using training::HWY_NAMESPACE::total;

// Several rows go side by side, so that their sums do not wait for one another.
template <std::size_t rows>
HWY_INLINE double through_rows(const SingleOutput& layer, std::size_t first, double squares) {
  const std::size_t columns = layer.values.columns, stride = layer.values.stride;
  const double* const values = layer.values.data + first * stride;
  double* const slopes = layer.slopes + first * stride;
  Eight sums[rows];
#pragma GCC unroll 8
  for (Eight& sum : sums) sum = Eight::all(0);
  for (std::size_t j = 0; j < columns; j += block) {
    const Eight w = Eight::load(layer.weights + j);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows; ++i) sums[i] = sums[i].plus(Eight::load(values + i * stride + j), w);
  }
  Eight errors[rows];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < rows; ++i) {
    const double error = total(sums[i]) - layer.labels[first + i];
    squares += error * error;
    errors[i] = Eight::all(error);
  }
  for (std::size_t j = 0; j < columns; j += block) {
    const Eight w = Eight::load(layer.weights + j);
    Eight gradient = Eight::load(layer.gradient + j);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows; ++i)
      gradient = gradient.plus(errors[i], Eight::load(values + i * stride + j));
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows; ++i)
      (errors[i] * w * Eight::load(slopes + i * stride + j)).store(slopes + i * stride + j);
    gradient.store(layer.gradient + j);
  }
  return squares;
}

double single_output_kernel(const SingleOutput& given, double loss) {
  constexpr std::size_t together = simd::HWY_NAMESPACE::vector_lanes;
  const SingleOutput layer = given;  // A copy, which no store can change.
  double squares = 2 * loss;
  std::size_t done = 0;
  for (; done + together <= layer.values.rows; done += together)
    squares = through_rows<together>(layer, done, squares);
  for (; done < layer.values.rows; ++done) squares = through_rows<1>(layer, done, squares);
  return squares / 2;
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
