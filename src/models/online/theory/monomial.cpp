#include "models/online/theory/monomial.hpp"

#include "core/error.hpp"

namespace etasweep::online {

std::size_t monomial_count(std::size_t variables, unsigned degree) {
  std::size_t count = 1;
  for (unsigned factor = 0; factor < degree; ++factor) count = count * (variables + factor) / (factor + 1);
  return count;
}

std::size_t Monomial::rank() const {
  std::size_t earlier = 0;
  for (unsigned factor = 0; factor < degree(); ++factor)
    earlier += monomial_count((*this)[factor], factor + 1);
  return earlier;
}

unsigned Monomial::exponent(std::size_t index) const {
  unsigned count = 0;
  for (unsigned factor = 0; factor < degree(); ++factor) count += (*this)[factor] == index ? 1 : 0;
  return count;
}

Monomial Monomial::operator*(Monomial other) const {
  require(degree() + other.degree() <= 8, "a monomial has at most eight factors");
  std::uint64_t merged = 0;
  std::uint64_t first = factors_;
  std::uint64_t second = other.factors_;
  for (unsigned shift = 0; (first | second) != 0; shift += 8) {
    const bool first_is_next = second == 0 || (first != 0 && (first & 0xFFU) < (second & 0xFFU));
    std::uint64_t& next = first_is_next ? first : second;
    merged |= (next & 0xFFU) << shift;
    next >>= 8;
  }
  return Monomial(merged);
}

std::vector<Monomial> monomials(std::size_t variables, unsigned degree) {
  if (degree == 0) return {Monomial()};
  std::vector<Monomial> all;
  for (std::size_t last = 0; last < variables; ++last) {
    for (const Monomial rest : monomials(last + 1, degree - 1))
      all.push_back(rest * Monomial::variable(last));
  }
  return all;
}

}  // namespace etasweep::online
