// Averages of products of signs of correlated normal variables. They are orthant probabilities in another
// basis, since θ(z) = (1 + sign z)/2.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <span>

namespace etasweep {

/// A normal variable mean + direction·ξ, where ξ has independent standard components.
///
/// Nearly equal variables are the rule when a student nears its teacher. Conditioning their covariances
/// would lose all digits of a distance² of 1e-16; projecting their directions loses half as many, and the
/// extended precision wins three more.
struct NormalVariable {
  static constexpr std::size_t max_dimension = 12;

  long double mean;
  std::array<long double, max_dimension> direction;
};

long double covariance(const NormalVariable& a, const NormalVariable& b, std::size_t dimension);

/// Turns `variable` into what it is given that `zero` = 0. `zero_variance` must be positive.
void condition(NormalVariable& variable, const NormalVariable& zero, long double zero_variance,
               std::size_t dimension);

inline double normal_density(double h) {
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * (h == 0 ? 1 : std::exp(-h * h / 2));
}

/// ⟨sign(u + h)⟩ for a standard normal u.
inline double sign_mean(double h) { return h == 0 ? 0 : std::erf(h * (std::numbers::sqrt2 / 2)); }

/// ⟨sign(u + h) sign(v + k)⟩ for standard normals whose correlation is the cosine of an angle in [0, π].
/// Both its cosine and its sine are asked for, as near ±1 the first does not determine the second.
double sign_correlation(double h, double k, double cosine, double sine);

/// ⟨∏ sign(z)⟩ over up to four linearly independent variables of unit variance, to about 1e-15.
double sign_moment(std::span<const NormalVariable* const> variables, std::size_t dimension);

}  // namespace etasweep
