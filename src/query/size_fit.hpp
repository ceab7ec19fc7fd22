// A power law in the size, fitted to results at several sizes.
#pragma once

#include <optional>

#include "core/parameter.hpp"
#include "query/extrapolation.hpp"

namespace etasweep::query {

/// limit + slope·N^(-exponent) + next_slope·N^(-next_exponent).
struct SizeFit {
  double limit = not_a_number;
  double error = not_a_number;
  double exponent = not_a_number;
  double slope = 0;
  double next_exponent = not_a_number;
  double next_slope = 0;
  double chi2 = 0;
  int freedom = 0;
  bool exponent_is_unsettled = false;  ///< The results do not fix it, and the error allows for that.

  /// Whether chance gives so large a χ² less than once in a hundred.
  bool is_poor() const;
};

/// With one given power. These three take two or more samples of distinct sizes.
SizeFit fit_power(std::span<const Sample> samples, double exponent);

/// With a law's two leading powers. The second is left out of a fit to fewer than four sizes, and then goes
/// into the error as `extrapolate` has it.
SizeFit fit_powers(std::span<const Sample> samples, Powers powers);

/// With whichever power fits best. Two sizes cannot tell, so they are given the power 1.
SizeFit fit_any_power(std::span<const Sample> samples);

}  // namespace etasweep::query
