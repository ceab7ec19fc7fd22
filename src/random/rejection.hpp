// The rare part of each rejection method. Vector code accepts most candidates by a cheap test, and hands the
// others here one at a time, to be settled with further words from that lane's generator alone.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "random/streams.hpp"

namespace etasweep::draws {

constexpr std::uint64_t mantissa_bits = 0x000FFFFFFFFFFFFF;

/// The ziggurat of Marsaglia and Tsang (2000): layers of equal area cover f(x) = exp(−x²/2). Layer i is
/// |x| < edge[i] between the heights f(edge[i]) and f(edge[i+1]); layer 0 is the base with the tails.
///
/// A word's top bits choose the layer, and its low 52 bits give a u in [−1, 1). No bit serves both (Doornik,
/// 2005). The candidate u·edge[i] is under the curve if it is within edge[i+1], as 99.6% are.
struct Ziggurat {
  static constexpr int layer_bits = 10;
  static constexpr std::size_t layers = std::size_t{1} << layer_bits;

  static std::size_t layer_of(std::uint64_t word) { return word >> (64 - layer_bits); }

  std::array<double, layers + 1> edge;
  std::array<double, layers + 1> height;
};

extern const Ziggurat ziggurat;

/// The normal draw that begins with `word`.
double settle_normal(GeneratorRows& state, std::size_t lane, std::uint64_t word);

/// χ² with two or more degrees of freedom, by Marsaglia and Tsang's method for the gamma law (2000). With
/// d = degrees/2 − 1/3, a normal x and t = x/√(9d), the candidate 2d(1 + t)³ is accepted if a uniform u has
///
///     ln(1 − u) < 3dρ,    ρ = ln(1 + t) − t + t²/2 − t³/3.
struct ChiSquareLaw {
  explicit ChiSquareLaw(double degrees) : d(degrees / 2 - 1.0 / 3), scale(1 / std::sqrt(9 * d)) {}

  double d;
  double scale;
};

/// The accepted t of the χ² draw that begins with the candidate t and the uniform u.
double settle_chi_square(GeneratorRows& state, std::size_t lane, const ChiSquareLaw& law, double t, double u);

}  // namespace etasweep::draws
