#include "models/batch/kernels.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/batch/kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/training/blocks-inl.hpp"
#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::batch::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
using training::HWY_NAMESPACE::Eight;
using training::HWY_NAMESPACE::total;

template <class P>
HWY_INLINE void raise_pack(const Powers& powers, std::size_t at, double t, bool odd) {
  const P exponent = P::load(&powers.log_size[at]) * t;
  const Exponential<P> size = exponential(exponent.at_least(-701).at_most(708));
  const P infinite = P::all(std::numeric_limits<double>::infinity());
  const P in_range =
      P::if_less(P::all(707), exponent, infinite, P::if_less(P::all(-700), exponent, size.value));
  const P sign = odd ? P::load(&powers.sign[at]) : P::all(1);
  const P power = in_range * sign;
  power.store(&powers.power[at]);
  const P complement = P::if_less((power - 1.0).abs(), P::all(0.5), size.less_one * -1.0, P::all(1) - power);
  complement.store(&powers.complement[at]);
}

void raise_to_power_kernel(const Powers& powers, double t) {
  const bool odd = static_cast<long long>(t) % 2 == 1;
  const std::size_t size = powers.log_size.size();
  std::size_t done = 0;
  using P = Pack<vector_lanes == 1 ? 1 : block / vector_lanes>;
  for (; done + P::lanes <= size; done += P::lanes) raise_pack<P>(powers, done, t, odd);
  if (done == size) return;
  double log_size[P::lanes] = {}, sign[P::lanes] = {}, power[P::lanes], complement[P::lanes];
  std::copy_n(&powers.log_size[done], size - done, log_size);
  std::copy_n(&powers.sign[done], size - done, sign);
  raise_pack<P>({log_size, sign, power, complement}, 0, t, odd);
  std::copy_n(power, size - done, &powers.power[done]);
  std::copy_n(complement, size - done, &powers.complement[done]);
}

SpectralSums spectral_sums_kernel(const ModeArrays& modes, const double* mass, const double* label_power) {
  const Eight zero = Eight::all(0);
  Eight fitted = zero, fitted_squared = zero, variance = zero, missed = zero, training = zero;
  for (std::size_t k = 0; k < modes.xi.size(); k += block) {
    const Eight xi = Eight::load(&modes.xi[k]);
    const Eight inverse = Eight::load(modes.inverse + k);
    const Eight f = Eight::load(modes.learnt + k) * inverse;
    const Eight fit = xi * f;
    const Eight share = Eight::load(mass + k) * fit;
    fitted = fitted + share;
    fitted_squared = fitted_squared.plus(share, fit);
    variance = variance.plus(share, f);
    const Eight e = Eight::all(modes.decay).plus(xi, Eight::load(modes.remaining + k)) * inverse;
    missed = missed.plus(Eight::load(mass + k) * e, e);
    training = training.plus(Eight::load(label_power + k) * e, e);
  }
  return {total(fitted), total(fitted_squared), total(variance), total(missed), total(training)};
}

TridiagonalSums tridiagonal_step_kernel(const TridiagonalStep& arrays, const Descent& descent) {
  const auto [size, lower, diagonal, upper, labels, residual, weights, velocity] = arrays;
  Eight label = Eight::load(labels);
  Eight squares = Eight::all(0);
  Eight tail = Eight::all(0);
  for (std::size_t i = 0; i < size; i += block, label = Eight::all(0)) {
    const Eight next = Eight::load(weights + i + 1);
    const Eight r = label.minus(Eight::load(diagonal + i), Eight::load(weights + i))
                        .minus(Eight::load(lower + i), Eight::load(weights + i - 1))
                        .minus(Eight::load(upper + i), next);
    r.store(residual + i);
    squares = squares.plus(r, r);
    tail = tail.plus(next, next);
  }
  const Eight eta = Eight::all(descent.eta);
  const Eight decay = Eight::all(descent.decay);
  const Eight momentum = Eight::all(descent.momentum);
  for (std::size_t j = 0; j < size; j += block) {
    const Eight w = Eight::load(weights + j);
    const Eight gradient = (Eight::load(diagonal + j) * Eight::load(residual + j))
                               .plus(Eight::load(upper + j - 1), Eight::load(residual + j - 1))
                               .plus(Eight::load(lower + j + 1), Eight::load(residual + j + 1))
                               .minus(decay, w);
    const Eight v = (eta * gradient).plus(momentum, Eight::load(velocity + j));
    v.store(velocity + j);
    (w + v).store(weights + j);
  }
  return {total(squares), total(tail)};
}

// Fewer than eight independent sums would leave the CPU waiting for each multiply-add.
constexpr std::size_t tiles_at_once = vector_lanes == block ? 2 : 1;

HWY_INLINE void add_to_tiles(const double* left, const double* right, std::size_t depth,
                             const std::array<double*, tiles_at_once>& tiles) {
  constexpr std::size_t rows = tiles_at_once * rows_at_once;
  const auto row = [&](std::size_t k) { return tiles[k / rows_at_once] + k % rows_at_once * block; };
  Eight sums[rows];
  for (std::size_t k = 0; k < rows; ++k) {
    sums[k] = Eight::all(0);
    __builtin_prefetch(row(k));  // It arrives while the sums are formed.
  }
#pragma GCC unroll 4
  for (std::size_t at = 0; at < depth * block; at += block) {
    const Eight columns = Eight::load(right + at);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < rows; ++k) sums[k] = sums[k].plus(Eight::all(left[at + k]), columns);
  }
  for (std::size_t k = 0; k < rows; ++k) (Eight::load(row(k)) + sums[k]).store(row(k));
}

void add_outer_products_kernel(std::span<const double> panel, std::size_t size, double* triangle) {
  constexpr std::size_t band = 128;  // Its part of the panel stays in the second-level cache.
  const std::size_t depth = panel.size() / size;
  for (std::size_t top = 0; top < size; top += band) {
    const std::size_t bottom = std::min(size, top + band);
    for (std::size_t j = 0; j < bottom; j += block) {
      for (std::size_t i = std::max(top, j); i < bottom; i += tiles_at_once * rows_at_once) {
        const double* left = &panel[i / block * block * depth + i % block];
        std::array<double*, tiles_at_once> tiles;
        for (std::size_t k = 0; k < tiles_at_once; ++k)
          tiles[k] = triangle + tile_offset(i + k * rows_at_once, j);
        add_to_tiles(left, &panel[j * depth], depth, tiles);
      }
    }
  }
}

// A tile below the diagonal serves its mirror image too.
void add_symmetric_product_kernel(const double* triangle, std::span<const double> x, double* sum) {
  for (std::size_t i = 0; i < x.size(); i += rows_at_once) {
    const std::size_t corner = i / block * block;
    const double* tile = triangle + tile_offset(i, corner);
    Eight along[rows_at_once];
    double factor[rows_at_once];
    for (std::size_t k = 0; k < rows_at_once; ++k) {
      along[k] = Eight::load(tile + k * block) * Eight::load(&x[corner]);
      factor[k] = x[i + k];
    }
    tile = triangle + tile_offset(i, 0);
    for (std::size_t j = 0; j < corner; j += block, tile += rows_at_once * block) {
      const Eight part = Eight::load(&x[j]);
      Eight across = Eight::load(sum + j);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < rows_at_once; ++k) {
        const Eight entries = Eight::load(tile + k * block);
        along[k] = along[k].plus(entries, part);
        across = across.plus(entries, Eight::all(factor[k]));
      }
      across.store(sum + j);
    }
    for (std::size_t k = 0; k < rows_at_once; ++k) sum[i + k] += total(along[k]);
  }
}

// engines/draws.cpp has the method.
void propose_chi_squares_kernel(double degrees, std::span<const double> normals, const double* uniforms,
                                double* out) {
  constexpr double places[block] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Eight unsure = Eight::all(std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < normals.size(); i += block, degrees -= block) {
    const Eight d = (Eight::all(degrees) - Eight::load(places)).at_least(2) * 0.5 - 1.0 / 3;
    const Eight t = Eight::load(&normals[i]) / (d * 9.0).sqrt();
    const Eight base = t + 1.0;
    const Eight room = Eight::load(uniforms + i) * base.at_most(1);
    Eight::if_less(d * 0.75 * (t * t) * (t * t), room, d * 2.0 * base * base * base, unsure).store(out + i);
  }
}

// The pivots of B^T B - shift, by the differential stationary qd transform (Fernando and Parlett 1994).
Shifts count_eigenvalues_kernel(std::span<const double> diagonal, const double* above, const Shifts& shifts) {
  using P = Pack<2 * block / vector_lanes>;
  const P start = P::all(0) - P::load(shifts.data());
  P carry = start;
  P count = P::all(0);
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    const P pivot = (carry + diagonal[i]) - 1e-200;  // Changes only a pivot that is 0.
    count = count + P::if_less(pivot, P::all(0), P::all(1));
    carry = start.plus(carry / pivot, P::all(above[i]));
  }
  Shifts counts;
  count.store(counts.data());
  return counts;
}

}  // namespace etasweep::batch::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::batch {

HWY_EXPORT(raise_to_power_kernel);
HWY_EXPORT(spectral_sums_kernel);
HWY_EXPORT(tridiagonal_step_kernel);
HWY_EXPORT(add_outer_products_kernel);
HWY_EXPORT(add_symmetric_product_kernel);
HWY_EXPORT(propose_chi_squares_kernel);
HWY_EXPORT(count_eigenvalues_kernel);

void raise_to_power(const Powers& powers, double t) {
  HWY_DYNAMIC_DISPATCH(raise_to_power_kernel)(powers, t);
}

SpectralSums spectral_sums(const ModeArrays& modes, const double* mass, const double* label_power) {
  return HWY_DYNAMIC_DISPATCH(spectral_sums_kernel)(modes, mass, label_power);
}

TridiagonalSums tridiagonal_step(const TridiagonalStep& step, const Descent& descent) {
  return HWY_DYNAMIC_DISPATCH(tridiagonal_step_kernel)(step, descent);
}

void add_outer_products(std::span<const double> panel, std::size_t size, double* triangle) {
  HWY_DYNAMIC_DISPATCH(add_outer_products_kernel)(panel, size, triangle);
}

void add_symmetric_product(const double* triangle, std::span<const double> x, double* sum) {
  HWY_DYNAMIC_DISPATCH(add_symmetric_product_kernel)(triangle, x, sum);
}

void propose_chi_squares(double degrees, std::span<const double> normals, const double* uniforms,
                         double* out) {
  HWY_DYNAMIC_DISPATCH(propose_chi_squares_kernel)(degrees, normals, uniforms, out);
}

Shifts count_eigenvalues(std::span<const double> diagonal, const double* above, const Shifts& shifts) {
  return HWY_DYNAMIC_DISPATCH(count_eigenvalues_kernel)(diagonal, above, shifts);
}

}  // namespace etasweep::batch
#endif
