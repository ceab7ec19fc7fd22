// The theory of each measure. Each function fills what it can, and notes why the rest is NaN.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

void curve_theory(const Setup& setup, std::span<const double> times, Values& theory, StopToken stop);
void stability_theory(const Setup& setup, Values& theory, StopToken stop);
void critical_theory(const Setup& setup, Values& theory, StopToken stop);
void plateau_theory(const Setup& setup, Values& theory, StopToken stop);

/// An estimate of the time that the measure's theory takes.
double theory_seconds(const Setup& setup, std::string_view measure, std::span<const double> times);

}  // namespace etasweep::online
