// The theory of each measure. Each function fills what it can and leaves the rest NaN.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

void curve_theory(const Setup& setup, std::span<const double> times, Values& theory, StopToken stop);
void stability_theory(const Setup& setup, Values& theory, StopToken stop);
void critical_theory(const Setup& setup, Values& theory, StopToken stop);

/// The observable by which runs tell that they have left the plateau: 0 on it, and 1 at the teacher.
using Specialisation = double (*)(const Setup&, const OrderParameters&);

void plateau_theory(const Setup& setup, Specialisation specialisation, Values& theory, StopToken stop);

/// An estimate of the time that the measure's theory takes.
double theory_seconds(const Setup& setup, std::string_view measure, std::span<const double> times);

}  // namespace etasweep::online
