// Elementary functions of a Pack, with the same bits on every target. simd/functions.hpp states their errors.
//
// The polynomials are Chebyshev interpolants on the stated intervals, computed with 50 digits.
#if defined(ETASWEEP_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ETASWEEP_SIMD_MATH_INL
#undef ETASWEEP_SIMD_MATH_INL
#else
#define ETASWEEP_SIMD_MATH_INL
#endif

#include <numbers>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::simd::HWY_NAMESPACE {

/// c₀ + c₁x + c₂x² + …, by Horner's rule.
template <class P, class... Higher>
HWY_INLINE P polynomial(const P& x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return P::all(constant);
  } else {
    return P::all(constant).plus(x, polynomial(x, higher...));
  }
}

template <class P>
struct Exponential {
  P value;
  P less_one;  ///< eˣ − 1, accurate near x = 0 too.
};

/// For |x| ≤ 708. With x = k ln 2 + r and |r| ≤ ½ ln 2, eˣ = 2ᵏ + 2ᵏ(eʳ − 1).
template <class P>
HWY_INLINE Exponential<P> exponential(const P& x) {
  constexpr double ln2_remainder = 2.3190468138462996e-17;
  constexpr double rounder = 0x1.8p52 + 1023;  // Adding it leaves the biased exponent of 2ᵏ in the low bits.
  const P shifted = P::all(rounder).plus(x, P::all(std::numbers::log2e));
  const P k = shifted - rounder;
  const P r = x.minus(k, P::all(std::numbers::ln2)).minus(k, P::all(ln2_remainder));
  const P r2 = r * r;
  const P even = polynomial(r2, 0.5000000000000001, 0.04166666666662413, 0.0013888888917213717,
                            2.4801521295954376e-05, 2.7620088445409746e-07);
  const P odd = polynomial(r2, 0.16666666666666669, 0.008333333333330062, 0.00019841269863053618,
                           2.7557268459997064e-06, 2.510038549551032e-08);
  const P rest = r.plus(r2, even.plus(r, odd));
  const P power = shifted.template shift_left<52>();
  return {power.plus(power, rest), (power - 1.0).plus(power, rest)};
}

/// For positive, normal x. With x = 2ᵏm, √½ ≤ m < √2 and s = (m−1)/(m+1), ln x = k ln 2 + 2 artanh s.
template <class P>
HWY_INLINE P logarithm(const P& x) {
  constexpr std::uint64_t one = 0x3FF0000000000000;
  constexpr std::uint64_t root_half = 0x3FE6A09E667F3BCD;
  const P moved = x.add_bits(P::bits(one - root_half));
  const P k = (moved.template shift_right<52>() | P::all(0x1p52)) - (0x1p52 + 1023);
  const P m = (moved & P::bits(0x000FFFFFFFFFFFFF)).add_bits(P::bits(root_half));
  const P s = (m - 1.0) / (m + 1.0);
  const P series =
      polynomial(s * s, 2.0, 0.666666666666667, 0.39999999999899444, 0.2857142862600327, 0.22222211130259878,
                 0.18182889455674947, 0.15331710618210773, 0.14616585424888623);
  return (k * std::numbers::ln2).plus(s, series);
}

/// sin πx for |x| ≤ ½.
template <class P>
HWY_INLINE P sine_pi(const P& x) {
  return x * polynomial(x * x, 3.1415926535897927, -5.1677127800497855, 2.5501640398618677,
                        -0.599264528825224, 0.08214587881631043, -0.0073703643265304155,
                        0.0004659870158043378, -2.113362735205297e-05);
}

/// cos πx for |x| ≤ ½.
template <class P>
HWY_INLINE P cosine_pi(const P& x) {
  return polynomial(x * x, 1.0, -4.934802200544676, 4.058712126416497, -1.335262768843447,
                    0.23533063012953284, -0.025806888737002202, 0.0019295562724817132,
                    -0.00010456655338748738, 4.149564353942586e-06);
}

template <class P>
struct Sloped {
  P value;
  P slope;
};

/// erf(x/√2) and its derivative. For x ≥ 0 and E = exp(−x²/2), erf(x/√2) = (1 − E) + E·x·p(x)/q(x).
/// Both terms are positive, so one formula serves from 0 to ∞ without cancellation. p/q is the minimax fit
/// for the relative error of the sum. The slope stops falling at |x| = 20, far short of denormal numbers.
template <class P>
HWY_INLINE Sloped<P> erf_sigmoid(const P& x) {
  constexpr double root_two_over_pi = 0.7978845608028654;
  const P a = x.abs().at_most(20);
  const P p = polynomial(a, root_two_over_pi, 0.9003393320656188, 0.48077715339210275, 0.1498201287266509,
                         0.028482334231544722, 0.0031255176738429987, 0.0001553184944696306);
  const P q =
      polynomial(a, 1.0, 1.7550650819167888, 1.3690554094486962, 0.6173425082969533, 0.17449687381581167,
                 0.031074553723286814, 0.003249465768098708, 0.0001553179844656444);
  const P ratio = a * p / q;
  const Exponential<P> gauss = exponential(a * a * -0.5);
  const P magnitude = gauss.less_one.minus(gauss.value, ratio).abs();
  return {magnitude | x.sign_bit(), gauss.value * root_two_over_pi};
}

/// tanh x and its derivative: (1 − E)/(1 + E) and 4E/(1 + E)² with E = exp(−2|x|). The slope stops falling
/// at |x| = 100.
template <class P>
HWY_INLINE Sloped<P> tanh_sigmoid(const P& x) {
  const Exponential<P> decay = exponential(x.abs().at_most(100) * -2.0);
  const P sum = decay.value + 1.0;
  return {(decay.less_one / sum).abs() | x.sign_bit(), decay.value * 4.0 / (sum * sum)};
}

}  // namespace etasweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
