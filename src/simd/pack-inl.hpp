// Arithmetic whose bits are the same on every target. Include it after <hwy/foreach_target.h>.
//
// Every operation here is one that IEEE 754 rounds exactly. Highway's MulAdd is not (the portable target
// rounds twice), nor are its Min and Max (they treat NaN differently from target to target).
#if defined(ETASWEEP_SIMD_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ETASWEEP_SIMD_PACK_INL
#undef ETASWEEP_SIMD_PACK_INL
#else
#define ETASWEEP_SIMD_PACK_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace etasweep::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using DoubleTag = hn::ScalableTag<double>;
using WordTag = hn::ScalableTag<std::uint64_t>;
using Vector = hn::Vec<DoubleTag>;
using WordVector = hn::Vec<WordTag>;

constexpr std::size_t vector_lanes = hn::MaxLanes(DoubleTag());

/// a·b + c, rounded once.
HWY_INLINE Vector mul_add(Vector a, Vector b, Vector c) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(DoubleTag(), std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#else
  return hn::MulAdd(a, b, c);
#endif
}

/// c − a·b, rounded once.
HWY_INLINE Vector neg_mul_add(Vector a, Vector b, Vector c) {
#if HWY_TARGET == HWY_SCALAR
  return mul_add(hn::Neg(a), b, c);
#else
  return hn::NegMulAdd(a, b, c);
#endif
}

/// a where a < b, and else b, which includes the lanes where either is NaN. That is what x86 calls a minimum.
HWY_INLINE Vector lesser(Vector a, Vector b) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::Min(a, b);
#else
  return hn::IfThenElse(hn::Lt(a, b), a, b);
#endif
}

#if HWY_TARGET != HWY_SCALAR
/// The two doubles at address(lane), then the two at address(lane + 2), and so on until the vector is full.
template <class Tag, class Address>
HWY_INLINE hn::Vec<Tag> load_alternate_pairs(Tag tag, const Address& address, std::size_t lane) {
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    return hn::LoadU(tag, address(lane));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_alternate_pairs(half, address, lane + hn::MaxLanes(half)),
                       load_alternate_pairs(half, address, lane));
  }
}
#endif

/// The vectors in a Pack that keeps the CPU busy. The portable target is built to be small instead.
constexpr std::size_t busy_vectors = vector_lanes == 1 ? 1 : vector_lanes == 8 ? 2 : 4;

// The body of a function that returns the Pack whose i-th vector is `expression`.
#undef ETASWEEP_EACH_VECTOR
#define ETASWEEP_EACH_VECTOR(expression)                                                      \
  Pack result;                                                                                \
  _Pragma("GCC unroll 16") for (std::size_t i = 0; i < N; ++i) result.part[i] = (expression); \
  return result

/// N vectors that go through a formula side by side. One vector alone would leave the CPU waiting for
/// each result of a polynomial; with several, it always has an independent instruction at hand.
template <std::size_t N>
struct Pack {
  static constexpr std::size_t lanes = N * vector_lanes;
  Vector part[N];

  static HWY_INLINE Pack all(double value) { ETASWEEP_EACH_VECTOR(hn::Set(DoubleTag(), value)); }
  static HWY_INLINE Pack load(const double* from) {
    ETASWEEP_EACH_VECTOR(hn::LoadU(DoubleTag(), from + i * vector_lanes));
  }
  /// A table look-up: in each lane, address(lane)[0] and address(lane)[1]. One load for each lane and two
  /// shuffles take less time than two gather instructions.
  template <class Address>
  static HWY_INLINE std::array<Pack, 2> load_pairs(const Address& address) {
#if HWY_TARGET == HWY_SCALAR
    static_assert(N == 1);
    return {load(address(0)), load(address(0) + 1)};
#else
    std::array<Pack, 2> pairs;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < N; ++i) {
      const Vector even = load_alternate_pairs(DoubleTag(), address, i * vector_lanes);
      const Vector odd = load_alternate_pairs(DoubleTag(), address, i * vector_lanes + 1);
      pairs[0].part[i] = hn::InterleaveLower(DoubleTag(), even, odd);
      pairs[1].part[i] = hn::InterleaveUpper(DoubleTag(), even, odd);
    }
    return pairs;
#endif
  }
  HWY_INLINE void store(double* to) const {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < N; ++i) hn::StoreU(part[i], DoubleTag(), to + i * vector_lanes);
  }

  HWY_INLINE Pack operator+(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::Add(part[i], b.part[i])); }
  HWY_INLINE Pack operator-(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::Sub(part[i], b.part[i])); }
  HWY_INLINE Pack operator*(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::Mul(part[i], b.part[i])); }
  HWY_INLINE Pack operator/(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::Div(part[i], b.part[i])); }
  HWY_INLINE Pack operator+(double b) const { return *this + all(b); }
  HWY_INLINE Pack operator-(double b) const { return *this - all(b); }
  HWY_INLINE Pack operator*(double b) const { return *this * all(b); }

  /// this + a·b, rounded once.
  HWY_INLINE Pack plus(const Pack& a, const Pack& b) const {
    ETASWEEP_EACH_VECTOR(mul_add(a.part[i], b.part[i], part[i]));
  }
  /// this − a·b, rounded once.
  HWY_INLINE Pack minus(const Pack& a, const Pack& b) const {
    ETASWEEP_EACH_VECTOR(neg_mul_add(a.part[i], b.part[i], part[i]));
  }

  HWY_INLINE Pack sqrt() const { ETASWEEP_EACH_VECTOR(hn::Sqrt(part[i])); }
  HWY_INLINE Pack floor() const { ETASWEEP_EACH_VECTOR(hn::Floor(part[i])); }
  HWY_INLINE Pack abs() const { ETASWEEP_EACH_VECTOR(hn::Abs(part[i])); }

  /// `yes` where a < b, and `no` elsewhere, which includes the lanes where either is NaN.
  static HWY_INLINE Pack if_less(const Pack& a, const Pack& b, const Pack& yes, const Pack& no) {
    ETASWEEP_EACH_VECTOR(hn::IfThenElse(hn::Lt(a.part[i], b.part[i]), yes.part[i], no.part[i]));
  }
  /// As if_less with `no` zero.
  static HWY_INLINE Pack if_less(const Pack& a, const Pack& b, const Pack& yes) {
    ETASWEEP_EACH_VECTOR(hn::IfThenElseZero(hn::Lt(a.part[i], b.part[i]), yes.part[i]));
  }
  /// NaN stays NaN.
  HWY_INLINE Pack at_most(double limit) const {
    ETASWEEP_EACH_VECTOR(lesser(hn::Set(DoubleTag(), limit), part[i]));
  }
  HWY_INLINE Pack at_least(double limit) const { return if_less(*this, all(limit), all(limit), *this); }

  // The same lanes seen as 64-bit words.
  static HWY_INLINE Pack bits(std::uint64_t word) { ETASWEEP_EACH_VECTOR(doubles(hn::Set(WordTag(), word))); }
  HWY_INLINE Pack operator&(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::And(part[i], b.part[i])); }
  HWY_INLINE Pack operator|(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::Or(part[i], b.part[i])); }
  HWY_INLINE Pack operator^(const Pack& b) const { ETASWEEP_EACH_VECTOR(hn::Xor(part[i], b.part[i])); }
  HWY_INLINE Pack add_bits(const Pack& b) const {
    ETASWEEP_EACH_VECTOR(doubles(hn::Add(words(i), b.words(i))));
  }
  template <int Count>
  HWY_INLINE Pack shift_left() const {
    ETASWEEP_EACH_VECTOR(doubles(hn::ShiftLeft<Count>(words(i))));
  }
  template <int Count>
  HWY_INLINE Pack shift_right() const {
    ETASWEEP_EACH_VECTOR(doubles(hn::ShiftRight<Count>(words(i))));
  }
  HWY_INLINE Pack sign_bit() const { return *this & all(-0.0); }

 private:
  HWY_INLINE WordVector words(std::size_t i) const { return hn::BitCast(WordTag(), part[i]); }
  static HWY_INLINE Vector doubles(WordVector v) { return hn::BitCast(DoubleTag(), v); }
};

}  // namespace etasweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
