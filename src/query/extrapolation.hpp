// The limit of infinite size, from results at several sizes N.
#pragma once

#include <span>
#include <string_view>

namespace etasweep::query {

/// A result approaches its limit as N^(-leading), and then N^(-next).
struct Powers {
  double leading = 1;
  double next = 2;
};

/// From a mean's `finite_size` attribute. `scaling` matters only to time_scale.
Powers powers_of(std::string_view finite_size, double scaling);

struct Sample {
  double size = 0;
  double value = 0;
  double error = 0;  ///< Above 0.
};

struct Limit {
  double value = 0;
  double error = 0;
};

/// Fits a + b·N^(-leading) by weighted least squares to two or more sizes, and returns a.
///
/// The error is the statistical one, with an allowance for the next power added in quadrature. From three
/// sizes on, the allowance is how far a moves when that power is fitted too, and where it moves by more than
/// twice its noise, the fuller fit gives the value. Two sizes cannot tell, so the next power is then taken to
/// have a coefficient as large as b.
Limit extrapolate(std::span<const Sample> samples, Powers powers);

}  // namespace etasweep::query
