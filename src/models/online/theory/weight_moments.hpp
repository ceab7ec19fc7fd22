// The exact stationary moments of fast w, beyond its mean (fluctuating_weights.cpp has the step).
//
// With z = (d, 1) and h = (−g, r), the step is d′ = (1 − ηλ) d − ηλ w̄ z_K + η g (h·z). A product of n factors
// d′ is so a polynomial of degree n in z, whose mean must be that of the same product of factors d.
#pragma once

#include "models/online/theory/example_moments.hpp"

namespace etasweep::online {

class MomentEquations {
 public:
  MomentEquations(const Setup& setup, StopToken stop);

  /// `moments` holds the means of the monomials of z of the degree before, by rank, and gets those of
  /// `degree`. False if they grow without bound.
  bool solve(unsigned degree, const ExampleMoments& example, std::span<const double> mean,
             std::vector<double>& moments);

 private:
  void add_row(Monomial product, const ExampleMoments& example, std::span<const double> mean,
               std::span<double> row);
  bool is_a_law(unsigned degree, std::span<const double> moments) const;

  const Setup& setup_;
  StopToken stop_;
  std::size_t K_;
  std::array<std::vector<Monomial>, 5> of_z_;          ///< By degree.
  std::array<std::vector<double>, 5> multiplicities_;  ///< Of each in (h·z)ᵖ, with the signs of h.
  std::array<std::vector<std::uint32_t>, 5> joined_;   ///< The rank of each monomial of g times each of z.
  std::array<std::vector<std::uint32_t>, 5> raised_;  ///< The rank of each variable times each monomial of z.
  std::vector<double> term_, next_term_;
};

}  // namespace etasweep::online
