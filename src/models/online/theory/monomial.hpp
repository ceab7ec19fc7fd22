// Products of powers of variables, as keys for the moments of a law.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace etasweep::online {

/// Up to eight factors, out of up to 255 variables. Without any it is 1.
class Monomial {
 public:
  Monomial() = default;
  static Monomial variable(std::size_t index) { return Monomial(index + 1); }

  unsigned degree() const { return (std::bit_width(factors_) + 7) / 8; }

  /// The variable of a factor, in rising order.
  std::size_t operator[](unsigned factor) const { return (factors_ >> (8 * factor) & 0xFFU) - 1; }

  /// Its place in `monomials` of its degree, whatever the number of variables.
  std::size_t rank() const;

  unsigned exponent(std::size_t index) const;
  Monomial operator*(Monomial other) const;
  bool operator<(Monomial other) const { return factors_ < other.factors_; }

 private:
  explicit Monomial(std::uint64_t factors) : factors_(factors) {}

  std::uint64_t factors_ = 0;  ///< A byte for each: its variable's index plus 1.
};

std::size_t monomial_count(std::size_t variables, unsigned degree);

/// All monomials of one degree in the first `variables` variables, in rising order.
std::vector<Monomial> monomials(std::size_t variables, unsigned degree);

}  // namespace etasweep::online
