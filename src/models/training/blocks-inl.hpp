// One block of an array in vector registers. Include it after <hwy/foreach_target.h>.
#if defined(ETASWEEP_TRAINING_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ETASWEEP_TRAINING_BLOCKS_INL
#undef ETASWEEP_TRAINING_BLOCKS_INL
#else
#define ETASWEEP_TRAINING_BLOCKS_INL
#endif

#include "models/training/matrix.hpp"
#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::training::HWY_NAMESPACE {

using Eight = simd::HWY_NAMESPACE::Pack<block / simd::HWY_NAMESPACE::vector_lanes>;

template <class Tag>
HWY_INLINE double total_of_lanes(Tag, hwy::HWY_NAMESPACE::Vec<Tag> sums) {
  namespace hn = hwy::HWY_NAMESPACE;
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    return hn::GetLane(sums);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<Tag> half;
    return total_of_lanes(half, hn::Add(hn::LowerHalf(half, sums), hn::UpperHalf(half, sums)));
#endif
  }
}

/// The upper half is added to the lower until one number is left, whatever the width of a vector.
HWY_INLINE double total(Eight sums) {
#pragma GCC unroll 4
  for (std::size_t half = std::size(sums.part) / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < half; ++i)
      sums.part[i] = hwy::HWY_NAMESPACE::Add(sums.part[i], sums.part[i + half]);
  }
  return total_of_lanes(simd::HWY_NAMESPACE::DoubleTag(), sums.part[0]);
}

}  // namespace etasweep::training::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
