// The reduced engine's step across the teacher's frame. With the lower triangular K×K matrix L, the pushes a,
// and the example's coordinates u = (z₀, …, z_{K−1}, χ), the step gives the K×(K + 1) matrix
//
//     A = keep·[L 0] + a·uᵀ,
//
// and the new L is the triangular matrix whose rows have the same overlaps as those of A. It comes from A
// itself and never from A·Aᵀ, so a small L keeps its relative accuracy.
#if defined(ETASWEEP_ONLINE_TRIANGLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ETASWEEP_ONLINE_TRIANGLE_INL
#undef ETASWEEP_ONLINE_TRIANGLE_INL
#else
#define ETASWEEP_ONLINE_TRIANGLE_INL
#endif

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::online::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// The lanes of one pack in consecutive rows.
template <class P>
struct PackRows {
  double* first;
  std::size_t width;

  HWY_INLINE P operator[](std::size_t row) const { return P::load(first + row * width); }
  HWY_INLINE void set(std::size_t row, const P& value) const { value.store(first + row * width); }
  HWY_INLINE PackRows from(std::size_t row) const { return {first + row * width, width}; }
};

template <class P>
struct TriangleStep {
  PackRows<P> L;  ///< Row i·(K + 1) + k.
  P keep;
  PackRows<P> a;
  PackRows<P> z;
  P chi_squared;

  /// The length of A's one row.
  HWY_INLINE void apply_to_one_unit() const {
    const P stepped = (L[0] * keep).plus(a[0], z[0]);
    L.set(0, (a[0] * a[0] * chi_squared).plus(stepped, stepped).sqrt());
  }

  /// Gram and Schmidt. The first row of A is (p, a₀z₁, a₀χ) and the second (q, r, a₁χ).
  HWY_INLINE void apply_to_two_units() const {
    const P p = (L[0] * keep).plus(a[0], z[0]);
    const P q = (L[3] * keep).plus(a[1], z[0]);
    const P r = (L[4] * keep).plus(a[1], z[1]);
    const P middle = a[0] * z[1];
    const P weighted = a[0] * chi_squared;
    const P square = (weighted * a[0]).plus(middle, middle).plus(p, p);
    const P overlap = (weighted * a[1]).plus(middle, r).plus(p, q);
    const P share = P::if_less(P::all(least_square), square, overlap / square);
    const P length = square.sqrt();
    const P q_left = q.minus(share, p);
    const P r_left = r.minus(share, middle);
    const P a_left = a[1].minus(share, a[0]);
    L.set(0, length);
    L.set(3, share * length);
    L.set(4, (a_left * a_left * chi_squared).plus(r_left, r_left).plus(q_left, q_left).sqrt());
  }

  /// The rank-one update of a QR factorisation (Golub and Van Loan), in O(K²). K rotations of neighbouring
  /// columns turn u into the first direction. That leaves one diagonal above the triangle, and K more remove
  /// it.
  HWY_INLINE void apply(std::size_t K) const {
    const std::size_t stride = K + 1;
    P square = chi_squared;
    P length = square.sqrt();
    for (std::size_t j = K; j-- > 0;) {
      square = square.plus(z[j], z[j]);
      const P longer = square.sqrt();
      const P inverse = P::all(1) / longer;
      const P cosine = z[j] * inverse;
      const P sine = length * inverse;
      length = longer;
      const P diagonal = L[j * stride + j] * keep;
      L.set(j * stride + j, cosine * diagonal);
      L.set(j * stride + j + 1, P::all(0).minus(sine, diagonal));
      for (std::size_t i = j + 1; i < K; ++i) rotate(i * stride + j, L[i * stride + j] * keep, cosine, sine);
    }
    for (std::size_t i = 0; i < K; ++i) L.set(i * stride, L[i * stride].plus(a[i], length));

    for (std::size_t j = 0; j < K; ++j) {
      const P diagonal = L[j * stride + j];
      const P above = L[j * stride + j + 1];
      square = (diagonal * diagonal).plus(above, above);
      length = square.sqrt();
      L.set(j * stride + j, length);
      if (j + 1 == K) break;
      const P inverse = P::all(1) / length;
      const P cosine = P::if_less(P::all(least_square), square, diagonal * inverse, P::all(1));
      const P sine = P::if_less(P::all(least_square), square, above * inverse);
      for (std::size_t i = j + 1; i < K; ++i) rotate(i * stride + j, L[i * stride + j], cosine, sine);
    }
  }

  /// Rotates `left`, which stands for L[at], with the entry beside it.
  HWY_INLINE void rotate(std::size_t at, const P& left, const P& cosine, const P& sine) const {
    const P right = L[at + 1];
    L.set(at, (cosine * left).plus(sine, right));
    L.set(at + 1, (cosine * right).minus(sine, left));
  }

  /// A row whose squared length is below this, as after a singular start, has no direction to turn to.
  static constexpr double least_square = 1e-290;
};

}  // namespace etasweep::online::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
