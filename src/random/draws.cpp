#include "random/draws.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/draws.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::draws::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
using One = Pack<1>;
using Mask = hn::Mask<DoubleTag>;

/// One vector of xoshiro256++ generators, held in registers and written back at the end.
class Generators {
 public:
  HWY_INLINE Generators(GeneratorRows& state, std::size_t lane)
      : home_(state[0] + lane), width_(state.width()) {
    for (std::size_t i = 0; i < 4; ++i) s_[i] = hn::LoadU(WordTag(), home_ + i * width_);
  }

  HWY_INLINE void save() const {
    for (std::size_t i = 0; i < 4; ++i) hn::StoreU(s_[i], WordTag(), home_ + i * width_);
  }

  HWY_INLINE One next() {
    const WordVector word = hn::Add(hn::RotateRight<64 - 23>(hn::Add(s_[0], s_[3])), s_[0]);
    const WordVector shifted = hn::ShiftLeft<17>(s_[1]);
    s_[2] = hn::Xor(s_[2], s_[0]);
    s_[3] = hn::Xor(s_[3], s_[1]);
    s_[1] = hn::Xor(s_[1], s_[2]);
    s_[0] = hn::Xor(s_[0], s_[3]);
    s_[2] = hn::Xor(s_[2], shifted);
    s_[3] = hn::RotateRight<64 - 45>(s_[3]);
    return {{hn::BitCast(DoubleTag(), word)}};
  }

  /// Only the generators of `lanes` move on.
  HWY_INLINE One next_in(Mask lanes) {
    const Generators before = *this;
    const One word = next();
    for (std::size_t i = 0; i < 4; ++i) {
      s_[i] = hn::IfThenElse(hn::RebindMask(WordTag(), lanes), s_[i], before.s_[i]);
    }
    return word;
  }

 private:
  WordVector s_[4];
  std::uint64_t* home_;
  std::size_t width_;
};

/// The low 52 bits of a word as (k + ½)/2⁵².
template <class P>
HWY_INLINE P uniform_from(const P& word) {
  return ((word & P::bits(0x000FFFFFFFFFFFFF)) | P::all(1)) - (1 - 0x1p-53);
}

// Box and Muller (1958): two words give the normals r cos θ and r sin θ. The angle covers half a circle, and
// the sign of the radius, from a bit that its size does not use, covers the other half. Nothing is rejected,
// so no lane waits for another. The largest radius is 8.57.
template <class P>
HWY_INLINE P radius_from(const P& word) {
  return (logarithm(uniform_from(word)) * -2.0).sqrt() | word.sign_bit();
}

template <class P>
HWY_INLINE P half_turns_from(const P& word) {
  return uniform_from(word) - 0.5;
}

HWY_NOINLINE void draw_words(GeneratorRows& state, std::span<double> out) {
  const std::size_t width = state.width();
  for (std::size_t lane = 0; lane < width; lane += vector_lanes) {
    Generators generators(state, lane);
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

/// Turns pairs of words into pairs of normals, from `done` while a whole pack is left; returns how far it
/// came.
template <class P>
HWY_NOINLINE std::size_t box_muller(double* first, double* second, std::size_t done, std::size_t size) {
  for (std::size_t at = done; at + P::lanes <= size; at += P::lanes) {
    radius_from(P::load(first + at)).store(first + at);
  }
  for (; done + P::lanes <= size; done += P::lanes) {
    const P angle = half_turns_from(P::load(second + done));
    (sine_pi(angle) * P::load(first + done)).store(second + done);
    (cosine_pi(angle) * P::load(first + done)).store(first + done);
  }
  return done;
}

/// Works on 64 rows at a time, which stay in the first-level cache, and pairs their first half with their
/// second. An odd row at the end drops its partner.
void draw_normals(GeneratorRows& state, std::span<double> out) {
  const std::size_t width = state.width();
  while (out.size() >= 2 * width) {
    const std::size_t half = out.size() >= 64 * width ? 32 * width : out.size() / (2 * width) * width;
    draw_words(state, out.first(2 * half));
    const std::size_t done = box_muller<Pack<busy_vectors>>(out.data(), &out[half], 0, half);
    if (done < half) box_muller<One>(out.data(), &out[half], done, half);
    out = out.subspan(2 * half);
  }
  for (std::size_t lane = 0; lane < out.size(); lane += vector_lanes) {
    Generators generators(state, lane);
    double partner[vector_lanes];
    generators.next().store(&out[lane]);
    generators.next().store(partner);
    generators.save();
    box_muller<One>(&out[lane], partner, 0, vector_lanes);
  }
}

/// χ² with two or more degrees of freedom, by Marsaglia and Tsang (2000). With d = degrees/2 − 1/3, a normal
/// x and t = x/√(9d), the value 2d(1 + t)³ is accepted with probability exp(3d·ρ), where ρ = ln(1 + t) − t +
/// t²/2 − t³/3.
class ChiSquareLaw {
 public:
  explicit ChiSquareLaw(double degrees) : d_(degrees / 2 - 1.0 / 3), scale_(1 / std::sqrt(9 * d_)) {}

  HWY_INLINE One t_of(const One& normal) const { return normal * scale_; }

  HWY_INLINE One value(const One& t) const {
    const One base = t + 1.0;
    return (base * base) * (base * (2 * d_));
  }

  /// Acceptance is the event u > 1 − exp(3d·ρ). As −ρ ≤ t⁴/(4 min(1, 1 + t)), this test implies it. It needs
  /// no logarithm, and fails about once in 18·degrees draws.
  HWY_INLINE Mask surely_accepts(const One& t, const One& u) const {
    const One t2 = t * t;
    const One room = u.plus(u, One::if_less(t, One::all(0), t));
    return hn::Lt((t2 * t2 * (0.75 * d_)).part[0], room.part[0]);
  }

  HWY_INLINE Mask accepts(const One& t, const One& u) const {
    const One base = t + 1.0;
    const One rho = logarithm(base.at_least(0x1p-60)) - t * polynomial(t, 1.0, -0.5, 1.0 / 3);
    const Mask below = hn::Lt(logarithm(One::all(1) - u).part[0], (rho * (3 * d_)).part[0]);
    return hn::Or(surely_accepts(t, u), hn::And(below, hn::Gt(base.part[0], hn::Zero(DoubleTag()))));
  }

 private:
  double d_;
  double scale_;
};

/// Draws again in each lane that rejects t, until none does.
HWY_NOINLINE One redraw(const ChiSquareLaw& law, GeneratorRows& state, std::size_t lane, One t, One u) {
  Generators generators(state, lane);
  Mask rejected = hn::Not(law.accepts(t, u));
  while (!hn::AllFalse(DoubleTag(), rejected)) {
    const One radius = radius_from(generators.next_in(rejected));
    const One fresh = law.t_of(radius * cosine_pi(half_turns_from(generators.next_in(rejected))));
    u = uniform_from(generators.next_in(rejected));
    t.part[0] = hn::IfThenElse(rejected, fresh.part[0], t.part[0]);
    rejected = hn::And(rejected, hn::Not(law.accepts(t, u)));
  }
  generators.save();
  return t;
}

/// Turns rows of normals into χ² draws.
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
      One t = law.t_of(One::load(&rows[at]));
      const One u = uniform_from(generators.next());
      if (HWY_UNLIKELY(!hn::AllTrue(DoubleTag(), law.surely_accepts(t, u)))) {
        generators.save();
        t = redraw(ChiSquareLaw(law), state, lane, t, u);
        generators = Generators(state, lane);
      }
      law.value(t).store(&rows[at]);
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
