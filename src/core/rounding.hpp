// The one rule by which lists, ranges, formulas and conditions shed the noise of floating-point arithmetic.
// analysis/etasweep/rounding.py follows it.
#pragma once

#include <span>
#include <vector>

namespace etasweep {

/// To so many significant digits.
double to_digits(double value, int digits);

/// To 12 significant digits.
double rounded(double value);

/// For what is left after numbers as large as `scale` have cancelled, which holds only the first 14 or so
/// digits of those: -0.3 + 3·0.1 is 0, not 6e-17.
double rounded(double value, double scale);

/// As a member of a list, whose `levels` tell whether it is what a cancellation has left: 5.55e-17 is 0
/// between -0.1 and 0.1, but stays in a list that goes down to it by factors of ten.
double rounded_among(double value, std::span<const double> levels);

/// The distinct finite values, sorted.
std::vector<double> finite_levels(std::vector<double> values);

}  // namespace etasweep
