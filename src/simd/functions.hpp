// Elementary functions of whole arrays, with the same bits on every target and at every place in an array.
// An output holds as many values as `x`, and may be `x` itself. ε is 2⁻⁵².
#pragma once

#include <span>

namespace etasweep::simd {

/// eˣ for |x| ≤ 708, with a relative error below 2ε.
void exp(std::span<const double> x, double* value);

/// ln x for positive, normal x, with a relative error below 3ε.
void log(std::span<const double> x, double* value);

/// asin x, with a relative error below 3ε; NaN for |x| > 1.
void asin(std::span<const double> x, double* value);

/// erf(x/√2) for any x, with a relative error below 4ε; and unless `slope` is null the derivative, with an
/// absolute error below 2ε. NaN gives NaN.
void erf_sigmoid(std::span<const double> x, double* value, double* slope = nullptr);

/// tanh x for any x, with a relative error below 4ε; and unless `slope` is null the derivative, with an
/// absolute error below 3ε. NaN gives NaN.
void tanh_sigmoid(std::span<const double> x, double* value, double* slope = nullptr);

/// The same in three fifths of the time, with other last bits, and a slope that is 0 far out.
void quick_tanh(std::span<const double> x, double* value, double* slope = nullptr);

}  // namespace etasweep::simd
