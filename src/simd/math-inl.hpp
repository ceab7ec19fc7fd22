// Elementary functions of a Pack, with the same bits on every target. simd/functions.hpp states their errors.
//
// The polynomials for exp, log and asin are Chebyshev interpolants on the stated intervals.
#if defined(ETASWEEP_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ETASWEEP_SIMD_MATH_INL
#undef ETASWEEP_SIMD_MATH_INL
#else
#define ETASWEEP_SIMD_MATH_INL
#endif

#include <bit>
#include <numbers>

#include "simd/erf_table.hpp"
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

/// asin x = x + x z p(z) with z = x² ≤ ¼. Beyond ½, asin x = π/2 − 2 asin √((1 − x)/2).
template <class P>
HWY_INLINE P arcsine(const P& x) {
  const P a = x.abs();
  const P half = P::all(0.5);
  const P z = P::if_less(a, half, a * a, half.minus(half, a));
  const P s = P::if_less(a, half, a, z.sqrt());
  const P z2 = z * z;
  const P even =
      polynomial(z2, 0.16666666666666669, 0.04464285714635543, 0.02237217294214989, 0.013971212973552933,
                 0.01032281435018578, 0.01740087944269402, 0.028757851367421566);
  const P odd = polynomial(z2, 0.07499999999998433, 0.030381944138531247, 0.017352392720869973,
                           0.011479177415184906, 0.005457506718640358, -0.014851887071247204);
  const P angle = s.plus(s * z, even.plus(z, odd));
  return P::if_less(a, half, angle, P::all(std::numbers::pi / 2).minus(P::all(2), angle)) | x.sign_bit();
}

template <class P>
struct Sloped {
  P value;
  P slope;
};

/// g(x) = erf(x/√2) and its derivative, from the nearest node r of erf_table. With d = |x| − r, u = rd and
/// v = d², g′(r + d) = g′(r)·exp(−u − v/2), and its integral gives
///
///     g(r + d) = g(r) + g′(r)·d·[1 − u/2 + (u² − v)/6 − (u³ − 3uv)/24 + (u⁴ − 6u²v + 3v²)/120 − …].
///
/// As 0 is a node, the value keeps its relative accuracy there. The slope stops falling at |x| = 15, far
/// short of denormal numbers.
template <class P>
HWY_INLINE Sloped<P> erf_sigmoid(const P& x) {
  constexpr double rounder =
      0x1.8p52 * erf_node_spacing;  // Adding it leaves the node's number in the low bits.
  const P a = x.abs().at_most(15);
  const P shifted = a + rounder;
  double numbers[P::lanes];
  shifted.store(numbers);
  const auto [node_value, node_slope] = P::load_pairs([&](std::size_t lane) {
    return &erf_table[2 * (std::bit_cast<std::uint64_t>(numbers[lane]) % erf_nodes)];
  });
  const P r = shifted - rounder;
  const P d = a - r;
  const P u = r * d;
  const P v = d * d;
  const P in_v = polynomial(u, -1.0 / 6, 1.0 / 8, -1.0 / 20).plus(v, P::all(1.0 / 40));
  const P series = polynomial(u, 1.0, -1.0 / 2, 1.0 / 6, -1.0 / 24, 1.0 / 120).plus(v, in_v);
  const P decay = polynomial(u.plus(v, P::all(0.5)), 1.0, -1.0, 1.0 / 2, -1.0 / 6, 1.0 / 24, -1.0 / 120);
  return {node_value.plus(node_slope * d, series) | x.sign_bit(), node_slope * decay};
}

/// tanh x and its derivative: (1 − E)/(1 + E) and 4E/(1 + E)² with E = exp(−2|x|). The slope stops falling
/// at |x| = 100.
template <class P>
HWY_INLINE Sloped<P> tanh_sigmoid(const P& x) {
  const Exponential<P> decay = exponential(x.abs().at_most(100) * -2.0);
  const P sum = decay.value + 1.0;
  return {(decay.less_one / sum).abs() | x.sign_bit(), decay.value * 4.0 / (sum * sum)};
}

/// With one division. Let 2|x| = k ln 2 + 2r. Lambert's continued fraction gives tanh r = odd/even, so that
/// e²ʳ = (even + odd)/(even − odd). The slope is 1 − tanh², which is 0 from |x| = 19 on.
template <class P>
HWY_INLINE Sloped<P> quick_tanh(const P& x) {
  constexpr double rounder =
      0x1.8p52 + 1022;  // Adding it leaves the biased exponent of 2ᵏ⁻¹ in the low bits.
  const P a = x.abs().at_most(20);
  const P shifted = P::all(rounder).plus(a, P::all(2 * std::numbers::log2e));
  const P r = a.minus(shifted - rounder, P::all(std::numbers::ln2 / 2));
  const P r2 = r * r;
  const P even = P::all(10395).plus(r2, P::all(4725).plus(r2, r2 + 210.0));
  const P odd = r * polynomial(r2, 10395.0, 1260.0, 21.0);
  const P above = odd.plus(shifted.template shift_left<52>() - 0.5, even + odd);
  const P value = above / (above + (even - odd));
  return {value | x.sign_bit(), P::all(1).minus(value, value)};
}

}  // namespace etasweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
