#include "random/draws.hpp"

#include <algorithm>
#include <bit>

#include "random/rejection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/draws.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::draws::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
using One = Pack<1>;

HWY_INLINE WordVector rotate_left_24(WordVector words) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON  // These have no rotation, but can move whole bytes.
  alignas(16) static constexpr std::uint8_t order[16] = {5,  6,  7,  0, 1, 2,  3,  4,
                                                         13, 14, 15, 8, 9, 10, 11, 12};
  const hn::ScalableTag<std::uint8_t> bytes;
  return hn::BitCast(WordTag(),
                     hn::TableLookupBytes(hn::BitCast(bytes, words), hn::LoadDup128(bytes, order)));
#else
  return hn::RotateRight<64 - 24>(words);
#endif
}

/// One vector of SFC64 generators, held in registers until they are saved.
class Generators {
 public:
  HWY_INLINE Generators(GeneratorRows& state, std::size_t lane)
      : home_(state[0] + lane),
        width_(state.width()),
        a_(load(0)),
        b_(load(1)),
        c_(load(2)),
        counter_(load(3)) {}

  HWY_INLINE void save() const {
    hn::StoreU(a_, WordTag(), home_);
    hn::StoreU(b_, WordTag(), home_ + width_);
    hn::StoreU(c_, WordTag(), home_ + 2 * width_);
    hn::StoreU(counter_, WordTag(), home_ + 3 * width_);
  }

  HWY_INLINE One next() {
    const WordVector word = hn::Add(hn::Add(a_, counter_), b_);
    counter_ = hn::Add(counter_, hn::Set(WordTag(), 1));
    a_ = hn::Xor(b_, hn::ShiftRight<11>(b_));
    b_ = hn::Add(c_, hn::ShiftLeft<3>(c_));
    c_ = hn::Add(rotate_left_24(c_), word);
    return {{hn::BitCast(DoubleTag(), word)}};
  }

 private:
  HWY_INLINE WordVector load(std::size_t row) const { return hn::LoadU(WordTag(), home_ + row * width_); }

  std::uint64_t* home_;
  std::size_t width_;
  WordVector a_, b_, c_, counter_;
};

/// The low 52 bits k of a word as (k + ½)/2⁵².
HWY_INLINE One uniform_from(const One& word) {
  return ((word & One::bits(mantissa_bits)) | One::all(1)) - (1 - 0x1p-53);
}

/// A bit for each lane in which a < b does not hold.
HWY_INLINE unsigned lanes_not_less(const One& a, const One& b) {
  const auto less = hn::Lt(a.part[0], b.part[0]);
  if (HWY_LIKELY(hn::AllTrue(DoubleTag(), less))) return 0;
  std::uint8_t bits[8] = {};
  hn::StoreMaskBits(DoubleTag(), less, bits);
  return bits[0] ^ ((1U << vector_lanes) - 1);
}

/// Longer arrays are drawn in pieces of this many rows, which stay in the first-level cache.
constexpr std::size_t piece_rows = 64;

HWY_NOINLINE void draw_words(GeneratorRows& state, std::span<double> out) {
  const std::size_t width = state.width();
  for (std::size_t lane = 0; lane < width; lane += vector_lanes) {
    Generators generators(state, lane);
#pragma GCC unroll 2
    for (std::size_t at = lane; at < out.size(); at += width) generators.next().store(&out[at]);
    generators.save();
  }
}

void draw_uniforms(GeneratorRows& state, std::span<double> out) {
  draw_words(state, out);
  for (std::size_t at = 0; at < out.size(); at += vector_lanes) {
    uniform_from(One::load(&out[at])).store(&out[at]);
  }
}

/// A word gives the signs of 64 rows.
void draw_signs(GeneratorRows& state, std::span<double> out) {
  const std::size_t width = state.width();
  for (std::size_t lane = 0; lane < width; lane += vector_lanes) {
    Generators generators(state, lane);
    for (std::size_t at = lane; at < out.size();) {
      One word = generators.next();
      for (const std::size_t end = std::min(out.size(), at + 64 * width); at < end; at += width) {
        (word.sign_bit() | One::all(1)).store(&out[at]);
        word = word.shift_left<1>();
      }
    }
    generators.save();
  }
}

/// Turns words into normals, and returns early at a vector with a candidate that needs settling.
HWY_NOINLINE double* accept_normals(double* at, const double* end, double* candidates, unsigned& doubtful) {
#pragma GCC unroll 4
  for (; at != end; at += vector_lanes) {
    const auto [edge, inner_edge] = One::load_pairs([at](std::size_t lane) {
      return &ziggurat.edge[Ziggurat::layer_of(std::bit_cast<std::uint64_t>(at[lane]))];
    });
    const One x = (((One::load(at) & One::bits(mantissa_bits)) | One::all(2)) - 3.0) * edge;
    if (const unsigned lanes = lanes_not_less(x.abs(), inner_edge); HWY_UNLIKELY(lanes != 0)) {
      x.store(candidates);
      doubtful = lanes;
      break;
    }
    x.store(at);
  }
  return at;
}

void draw_normals(GeneratorRows& state, std::span<double> out) {
  const std::size_t width = state.width();
  double candidates[vector_lanes];
  unsigned doubtful = 0;
  while (!out.empty()) {
    const std::span<double> piece = out.first(std::min(out.size(), piece_rows * width));
    double* const end = piece.data() + piece.size();
    draw_words(state, piece);
    for (double* at = piece.data(); (at = accept_normals(at, end, candidates, doubtful)) != end;
         at += vector_lanes) {
      const std::size_t first_lane = (at - piece.data()) & (width - 1);
      for (; doubtful != 0; doubtful &= doubtful - 1) {
        const int i = std::countr_zero(doubtful);
        candidates[i] = settle_normal(state, first_lane + i, std::bit_cast<std::uint64_t>(at[i]));
      }
      One::load(candidates).store(at);
    }
    out = out.subspan(piece.size());
  }
}

HWY_NOINLINE One settle_chi_squares(GeneratorRows& state, std::size_t first_lane, ChiSquareLaw law, One t,
                                    One u, unsigned doubtful) {
  double ts[vector_lanes];
  double us[vector_lanes];
  t.store(ts);
  u.store(us);
  for (; doubtful != 0; doubtful &= doubtful - 1) {
    const int i = std::countr_zero(doubtful);
    ts[i] = settle_chi_square(state, first_lane + i, law, ts[i], us[i]);
  }
  return One::load(ts);
}

/// Turns rows of normals into χ² draws. In the terms of ChiSquareLaw, −ρ ≤ t⁴/(4 min(1, 1 + t)), so a
/// candidate with ¾dt⁴ < u·min(1, 1 + t) is accepted without a logarithm. About one in 18·degrees is not.
void normals_to_chi_squares(GeneratorRows& state, std::span<double> rows, double degrees) {
  if (degrees < 2) {
    for (double& x : rows) x = degrees < 1 ? 0 : x * x;
    return;
  }
  const ChiSquareLaw law(degrees);
  const std::size_t width = state.width();
  for (std::size_t lane = 0; lane < width; lane += vector_lanes) {
    Generators generators(state, lane);
    for (std::size_t at = lane; at < rows.size(); at += width) {
      const One t = One::load(&rows[at]) * law.scale;
      const One t2 = t * t;
      const One u = uniform_from(generators.next());
      One base = t + 1.0;
      const unsigned doubtful = lanes_not_less(t2 * t2 * (0.75 * law.d), u * base.at_most(1));
      if (HWY_UNLIKELY(doubtful != 0)) {
        generators.save();
        base = settle_chi_squares(state, lane, law, t, u, doubtful) + 1.0;
        generators = Generators(state, lane);
      }
      ((base * base) * (base * (2 * law.d))).store(&rows[at]);
    }
    generators.save();
  }
}

void draw_chi_squares(GeneratorRows& state, std::span<double> out, double degrees, double step) {
  draw_normals(state, out);
  const std::size_t alike = step == 0 ? out.size() : state.width();
  for (std::size_t at = 0; at < out.size(); at += alike, degrees += step) {
    normals_to_chi_squares(state, out.subspan(at, alike), degrees);
  }
}

}  // namespace etasweep::draws::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::draws {

HWY_EXPORT(draw_words);
HWY_EXPORT(draw_uniforms);
HWY_EXPORT(draw_signs);
HWY_EXPORT(draw_normals);
HWY_EXPORT(draw_chi_squares);

namespace {

std::span<double> whole_rows(const GeneratorRows& state, std::span<double> out) {
  require((out.size() & (state.width() - 1)) == 0, "random numbers fill whole rows");
  return out;
}

}  // namespace

void words(GeneratorRows& state, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(draw_words)(state, whole_rows(state, out));
}
void uniforms(GeneratorRows& state, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(draw_uniforms)(state, whole_rows(state, out));
}
void signs(GeneratorRows& state, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(draw_signs)(state, whole_rows(state, out));
}
void normals(GeneratorRows& state, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(draw_normals)(state, whole_rows(state, out));
}
void chi_squares(GeneratorRows& state, std::span<double> out, double degrees, double step) {
  HWY_DYNAMIC_DISPATCH(draw_chi_squares)(state, whole_rows(state, out), degrees, step);
}

}  // namespace etasweep::draws
#endif
