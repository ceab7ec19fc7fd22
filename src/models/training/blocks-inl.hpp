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

HWY_INLINE double total(const Eight& sums) {
  double s[block];
  sums.store(s);
  return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

}  // namespace etasweep::training::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
