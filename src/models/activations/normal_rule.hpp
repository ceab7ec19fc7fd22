// Quadrature over one standard normal variable, for integrands that are made of activations.
#pragma once

#include "models/activations/activation.hpp"

namespace etasweep {

/// A factor of the integrand: g(mean + gain·u + blur·z) or its slope, averaged over a further normal z.
struct Dependence {
  const Activation* g = nullptr;
  double mean = 0;
  double gain = 0;
  double blur = 0;
};

/// ⟨f(u)⟩ ≈ Σ weights[j] f(nodes[j]).
///
/// Smooth factors get the trapezoid rule, which beats Gauss and Hermite's on functions with poles. Kinks, and
/// sigmoids so steep that they look like kinks, get Gauss-Legendre panels that end at them.
struct NormalRule {
  /// At `fineness` 1 the error is about 10⁻¹⁰ for four factors, and 10⁻¹³ for two. Eight need 1.5.
  void fit(std::span<const Dependence> factors, double fineness = 1);

  /// The trapezoid rule that resolves frequencies up to `band`, for |u| ≤ radius.
  void fit_evenly(double band, double radius);

  /// Gauss and Hermite's rule, which is exact for polynomials up to this degree: at most 32.
  void fit_exactly(double degree);

  /// Keeps the half of a symmetric rule that an even integrand needs.
  void fold();

  std::size_t size() const { return nodes.size(); }

  std::vector<double> nodes;
  std::vector<double> weights;
  bool is_even = false;  ///< It has no panels, and so does not depend on the means.
};

/// The frequency from which the spectrum of the normal density is below 10⁻¹⁰.
inline constexpr double normal_band = 6.8;

/// The spacing at which a RowTable over the mean of g(mean + blur·z) is good to about 10⁻¹⁰.
double spacing_of_means(const Activation& g, double blur);

/// How far out the normal law matters to a product of four factors g.
inline double normal_radius(const Activation& g) { return 7.3 + 0.7 * g.growth; }

}  // namespace etasweep
