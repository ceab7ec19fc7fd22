#include "models/online/engines/long_vectors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/online/engines/long_vectors.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::online::HWY_NAMESPACE {

using Stretch = simd::HWY_NAMESPACE::Pack<long_vector_padding / simd::HWY_NAMESPACE::vector_lanes>;

double dot_in_stretches(std::span<const double> x, std::span<const double> y) {
  Stretch sums = Stretch::all(0);
  for (std::size_t at = 0; at < x.size(); at += Stretch::lanes) {
    sums = sums.plus(Stretch::load(&x[at]), Stretch::load(&y[at]));
  }
  double partial[Stretch::lanes];
  sums.store(partial);
  for (std::size_t half = Stretch::lanes / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) partial[i] += partial[half + i];
  }
  return partial[0];
}

void update_in_stretches(std::span<double> x, double keep, double factor, std::span<const double> y) {
  for (std::size_t at = 0; at < x.size(); at += Stretch::lanes) {
    (Stretch::load(&x[at]) * keep).plus(Stretch::all(factor), Stretch::load(&y[at])).store(&x[at]);
  }
}

}  // namespace etasweep::online::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::online {

HWY_EXPORT(dot_in_stretches);
HWY_EXPORT(update_in_stretches);

double long_dot(std::span<const double> x, std::span<const double> y) {
  return HWY_DYNAMIC_DISPATCH(dot_in_stretches)(x, y);
}

void long_update(std::span<double> x, double keep, double factor, std::span<const double> y) {
  HWY_DYNAMIC_DISPATCH(update_in_stretches)(x, keep, factor, y);
}

}  // namespace etasweep::online
#endif
