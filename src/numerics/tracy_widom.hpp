// The Tracy-Widom law TW1 of the largest eigenvalue of a large real random matrix.
#pragma once

namespace etasweep {

/// P(TW1 > x), to 1e-12 relative for every x, until it underflows near x = 108.
double tracy_widom_survival(double x);

/// The density of TW1, to 1e-12 relative for x > -6 and to 1e-15 absolute below.
double tracy_widom_density(double x);

}  // namespace etasweep
