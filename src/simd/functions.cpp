#include "simd/functions.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/functions.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::simd::HWY_NAMESPACE {

// Each function gives two results. The second is dropped where the caller has no place for it.
struct Exp {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return {exponential(x).value, x};
  }
};
struct Log {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return {logarithm(x), x};
  }
};
struct Asin {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return {arcsine(x), x};
  }
};
struct ErfValue {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return {erf_sigmoid(x).value, x};
  }
};
struct Erf {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return erf_sigmoid(x);
  }
};
struct Tanh {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return tanh_sigmoid(x);
  }
};
struct QuickTanh {
  template <class P>
  static HWY_INLINE Sloped<P> of(const P& x) {
    return quick_tanh(x);
  }
};

/// Goes on from `done` while a whole pack is left, and returns how far it came.
template <class Function, class P>
HWY_NOINLINE std::size_t map_packs(std::span<const double> x, std::size_t done, double* first,
                                   double* second) {
  for (; done + P::lanes <= x.size(); done += P::lanes) {
    const Sloped<P> result = Function::of(P::load(x.data() + done));
    result.value.store(first + done);
    if (second != nullptr) result.slope.store(second + done);
  }
  return done;
}

template <class Function, std::size_t Vectors = 1>
void map(std::span<const double> x, double* first, double* second) {
  std::size_t done = map_packs<Function, Pack<Vectors>>(x, 0, first, second);
  if (done == x.size()) return;
  done = map_packs<Function, Pack<1>>(x, done, first, second);
  if (vector_lanes == 1 || done == x.size()) return;

  double tail[vector_lanes] = {};
  double second_tail[vector_lanes];
  std::copy(x.data() + done, x.data() + x.size(), tail);
  map_packs<Function, Pack<1>>(tail, 0, tail, second_tail);
  std::copy_n(tail, x.size() - done, first + done);
  if (second != nullptr) std::copy_n(second_tail, x.size() - done, second + done);
}

void map_exp(std::span<const double> x, double* value) { map<Exp>(x, value, nullptr); }
void map_log(std::span<const double> x, double* value) { map<Log>(x, value, nullptr); }
void map_asin(std::span<const double> x, double* value) { map<Asin>(x, value, nullptr); }
// erf has short chains and many live values, so a wider pack would only run out of registers.
void map_erf(std::span<const double> x, double* value, double* slope) {
  if (slope == nullptr) return map<ErfValue>(x, value, nullptr);
  map<Erf>(x, value, slope);
}
void map_tanh(std::span<const double> x, double* value, double* slope) {
  map<Tanh, busy_vectors>(x, value, slope);
}
void map_quick_tanh(std::span<const double> x, double* value, double* slope) {
  map<QuickTanh, vector_lanes == 1 ? 1 : 4>(x, value, slope);
}

}  // namespace etasweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::simd {

HWY_EXPORT(map_exp);
HWY_EXPORT(map_log);
HWY_EXPORT(map_asin);
HWY_EXPORT(map_erf);
HWY_EXPORT(map_tanh);
HWY_EXPORT(map_quick_tanh);

void exp(std::span<const double> x, double* value) { HWY_DYNAMIC_DISPATCH(map_exp)(x, value); }
void log(std::span<const double> x, double* value) { HWY_DYNAMIC_DISPATCH(map_log)(x, value); }
void asin(std::span<const double> x, double* value) { HWY_DYNAMIC_DISPATCH(map_asin)(x, value); }
void erf_sigmoid(std::span<const double> x, double* value, double* slope) {
  HWY_DYNAMIC_DISPATCH(map_erf)(x, value, slope);
}
void tanh_sigmoid(std::span<const double> x, double* value, double* slope) {
  HWY_DYNAMIC_DISPATCH(map_tanh)(x, value, slope);
}
void quick_tanh(std::span<const double> x, double* value, double* slope) {
  HWY_DYNAMIC_DISPATCH(map_quick_tanh)(x, value, slope);
}

}  // namespace etasweep::simd
#endif
