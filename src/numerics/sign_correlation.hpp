// Averages of the signs of one normal variable, and of two.
#pragma once

#include <cmath>
#include <numbers>
#include <span>

namespace etasweep {

inline double normal_density(double h) {
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * (h == 0 ? 1 : std::exp(-h * h / 2));
}

/// ⟨sign(u + h)⟩ for a standard normal u.
inline double sign_mean(double h) { return h == 0 ? 0 : std::erf(h * (std::numbers::sqrt2 / 2)); }

/// u + h and v + k, for standard normals whose correlation is the cosine of an angle in [0, π]. Both its
/// cosine and its sine are asked for, as near ±1 the first does not determine the second.
struct SignPair {
  double h;
  double k;
  double cosine;
  double sine;
};

/// ⟨sign(u + h) sign(v + k)⟩ for each pair, to about 1e-15.
void sign_correlations(std::span<const SignPair> pairs, double* correlations);

double sign_correlation(const SignPair& pair);

}  // namespace etasweep
