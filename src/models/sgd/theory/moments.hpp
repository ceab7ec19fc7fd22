// Second moments that close mode by mode, coupled only through E, twice the training error. Along a mode, the
// gradient's noise has the variance
//
//     own_share lambda^2 d^2 + share lambda E,
//
// where d is the distance from the best fit. The moments are linear in both terms. So they split into a
// signal part, which starts at d = -1 and feels the first alone, and a noise part, which starts at 0 and is
// held in units of lambda. Each part then depends on the eigenvalue alone, and a quadrature rule can sum it.
#pragma once

#include <array>

#include "models/sgd/theory/gauss_rule.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::sgd {

/// The means of d d, d m, m m, d, m and 1, where m is the velocity.
using Moments = std::array<double, 6>;

struct Mode {
  double lambda = 0;
  double in_energy = 0;   ///< Its d d counts in E with this weight,
  double in_readout = 0;  ///< and with this in a second sum.
};

struct MomentSums {
  double signal = 0;  ///< E = floor + signal + noise
  double noise = 0;
  double readout = 0;
};

struct MomentSystem {
  LinearStep step;
  double own_share = 0;
  double share = 0;
  double floor = 0;
  std::vector<Mode> noise;
  std::vector<Mode> signal;

  /// What a step adds to a mode's moments. `drive` is share E for the noise part, and 0 for the signal. It is
  /// linear in moments and drive, and keeps its relative accuracy however slow the mode is.
  Moments change(const Moments& moments, double lambda, double rate, double drive) const {
    const auto [dd, dm, mm, d, m, one] = moments;
    const double kick = rate * step.on_gradient;
    // The changes of d and of m, as linear forms in (d, m, 1).
    const double v0 = lambda + step.decay, v1 = step.momentum - 1, v2 = step.decay;
    const double u0 = -kick * v0, u1 = -rate * step.on_velocity, u2 = -kick * v2;
    const double du = dd * u0 + dm * u1 + d * u2, mu = dm * u0 + mm * u1 + m * u2,
                 u = d * u0 + m * u1 + one * u2;
    const double dv = dd * v0 + dm * v1 + d * v2, mv = dm * v0 + mm * v1 + m * v2,
                 v = d * v0 + m * v1 + one * v2;
    const double variance = own_share * lambda * lambda * dd + drive;
    return {2 * du + (u0 * du + u1 * mu + u2 * u) + kick * kick * variance,
            mu + dv + (u0 * dv + u1 * mv + u2 * v) - kick * variance,
            2 * mv + (v0 * dv + v1 * mv + v2 * v) + variance,
            u,
            v,
            0};
  }
};

inline constexpr Moments signal_start = {1, 0, 0, -1, 0, 1};

/// Up to this time, steps are quicker than powers, or the swings of momentum have not yet died away.
inline double stepping_limit(double momentum) {
  return momentum > 0 ? std::max(16384.0, 60 / (1 - momentum)) : 4096;
}

/// At rising times, one step after another. Sums that have overflowed are infinite.
std::vector<MomentSums> moments_by_steps(const MomentSystem& system, double eta,
                                         const training::Schedule& schedule, std::span<const double> times,
                                         StopToken stop);

/// The same at a constant rate, by squaring the map of one step.
std::vector<MomentSums> moments_by_powers(const MomentSystem& system, double rate,
                                          std::span<const double> times, StopToken stop);

}  // namespace etasweep::sgd
