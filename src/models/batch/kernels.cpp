#include "models/batch/kernels.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/batch/kernels.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::batch::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
using Eight = Pack<block / vector_lanes>;

HWY_INLINE double total(const Eight& sums) {
  double s[block];
  sums.store(s);
  return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

double dot_kernel(std::span<const double> a, const double* b) {
  Eight sum = Eight::all(0);
  for (std::size_t i = 0; i < a.size(); i += block) sum = sum.plus(Eight::load(&a[i]), Eight::load(b + i));
  return total(sum);
}

void add_multiple_kernel(double factor, std::span<const double> a, double* sum) {
  const Eight factors = Eight::all(factor);
  for (std::size_t i = 0; i < a.size(); i += block) {
    Eight::load(sum + i).plus(factors, Eight::load(&a[i])).store(sum + i);
  }
}

HWY_INLINE void raise_pack(const Powers& powers, std::size_t at, double t, bool odd) {
  using P = Pack<1>;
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
  for (; done + vector_lanes <= size; done += vector_lanes) raise_pack(powers, done, t, odd);
  if (done == size) return;
  double log_size[vector_lanes] = {}, sign[vector_lanes] = {}, power[vector_lanes], complement[vector_lanes];
  std::copy_n(&powers.log_size[done], size - done, log_size);
  std::copy_n(&powers.sign[done], size - done, sign);
  raise_pack({log_size, sign, power, complement}, 0, t, odd);
  std::copy_n(power, size - done, &powers.power[done]);
  std::copy_n(complement, size - done, &powers.complement[done]);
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

double dense_gradient_kernel(const DenseGradient& problem) {
  const auto [rows, stride, matrix, labels, weights, gradient] = problem;
  double squares = 0;
  for (std::size_t row = 0; row < rows; row += rows_at_once) {
    const double* entries = matrix + row * stride;
    Eight fields[rows_at_once];
    for (Eight& field : fields) field = Eight::all(0);
    for (std::size_t j = 0; j < stride; j += block) {
      const Eight w = Eight::load(weights + j);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < rows_at_once; ++k)
        fields[k] = fields[k].plus(Eight::load(entries + k * stride + j), w);
    }
    double residual[rows_at_once];
    for (std::size_t k = 0; k < rows_at_once; ++k) {
      residual[k] = labels[row + k] - total(fields[k]);
      squares += residual[k] * residual[k];
    }
    for (std::size_t j = 0; j < stride; j += block) {
      Eight sum = Eight::load(gradient + j);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < rows_at_once; ++k) {
        sum = sum.plus(Eight::all(residual[k]), Eight::load(entries + k * stride + j));
      }
      sum.store(gradient + j);
    }
  }
  return squares;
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

HWY_EXPORT(dot_kernel);
HWY_EXPORT(add_multiple_kernel);
HWY_EXPORT(raise_to_power_kernel);
HWY_EXPORT(tridiagonal_step_kernel);
HWY_EXPORT(dense_gradient_kernel);
HWY_EXPORT(count_eigenvalues_kernel);

double dot(std::span<const double> a, const double* b) { return HWY_DYNAMIC_DISPATCH(dot_kernel)(a, b); }

void add_multiple(double factor, std::span<const double> a, double* sum) {
  HWY_DYNAMIC_DISPATCH(add_multiple_kernel)(factor, a, sum);
}

void raise_to_power(const Powers& powers, double t) {
  HWY_DYNAMIC_DISPATCH(raise_to_power_kernel)(powers, t);
}

TridiagonalSums tridiagonal_step(const TridiagonalStep& step, const Descent& descent) {
  return HWY_DYNAMIC_DISPATCH(tridiagonal_step_kernel)(step, descent);
}

double dense_gradient(const DenseGradient& problem) {
  return HWY_DYNAMIC_DISPATCH(dense_gradient_kernel)(problem);
}

Shifts count_eigenvalues(std::span<const double> diagonal, const double* above, const Shifts& shifts) {
  return HWY_DYNAMIC_DISPATCH(count_eigenvalues_kernel)(diagonal, above, shifts);
}

}  // namespace etasweep::batch
#endif
