#include "models/sgd/engines/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/sgd/engines/kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/training/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::sgd::HWY_NAMESPACE {

using training::block;
using training::HWY_NAMESPACE::Eight;
using training::HWY_NAMESPACE::total;

WhitenedSums whiten_kernel(const Whitening& arrays) {
  const auto [deviations, weights, teacher, probe, departure] = arrays;
  Eight squared = Eight::all(0), along = Eight::all(0);
  for (std::size_t i = 0; i < deviations.size(); i += block) {
    const Eight u = Eight::load(&deviations[i]) * (Eight::load(weights + i) - Eight::load(teacher + i));
    squared = squared.plus(u, u);
    along = along.plus(u, Eight::load(probe + i));
    u.store(departure + i);
  }
  return {total(squared), total(along)};
}

void colour_kernel(std::span<const double> deviations, double a, const double* u, double b, double* x) {
  for (std::size_t i = 0; i < deviations.size(); i += block) {
    const Eight sum = (Eight::load(u + i) * a).plus(Eight::all(b), Eight::load(x + i));
    (sum * Eight::load(&deviations[i])).store(x + i);
  }
}

}  // namespace etasweep::sgd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::sgd {

HWY_EXPORT(whiten_kernel);
HWY_EXPORT(colour_kernel);

WhitenedSums whiten(const Whitening& arrays) { return HWY_DYNAMIC_DISPATCH(whiten_kernel)(arrays); }

void colour(std::span<const double> deviations, double a, const double* u, double b, double* x) {
  HWY_DYNAMIC_DISPATCH(colour_kernel)(deviations, a, u, b, x);
}

}  // namespace etasweep::sgd
#endif
