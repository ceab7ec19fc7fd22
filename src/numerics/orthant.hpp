// Averages of products of signs of correlated normal variables. They are orthant probabilities in another
// basis, since θ(z) = (1 + sign z)/2.
#pragma once

#include <array>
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

/// sign(z) + offset, for a z of unit variance. With the offset 1 it is twice a step.
struct SignFactor {
  const NormalVariable* variable = nullptr;
  double offset = 0;

  double mean() const { return static_cast<double>(variable->mean); }
};

/// The average of the product of up to four factors whose variables are linearly independent, to about 1e-15.
double sign_moment(std::span<const SignFactor> factors, std::size_t dimension);

}  // namespace etasweep
