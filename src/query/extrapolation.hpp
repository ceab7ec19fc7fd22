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

/// From a mean's `finite_size` attribute. The other two matter only to time_scale.
Powers powers_of(std::string_view finite_size, double scaling, bool random_start = false);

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
/// From three sizes on, a fuller fit has the next power too, and gives the value if that moves a by more than
/// twice the noise. The error is always the fuller fit's, with the move added in quadrature, since noise can
/// hide a bias far above the simple fit's own error. Two sizes cannot show the next power, so the error then
/// allows for its having a coefficient as large as b.
Limit extrapolate(std::span<const Sample> samples, Powers powers);

}  // namespace etasweep::query
