// Owen (1956) gives the bivariate normal probability as two values of his function
//
//     T(h, a) = ∫ exp(−h² (1 + x²)/2)/(2π (1 + x²)) dx   over 0 ≤ x ≤ a.
//
// Boost's keeps its relative accuracy far out, which a sum with terms of order 1 has no use for. One fixed
// rule over arrays takes a fraction of its time.
#include "numerics/sign_correlation.hpp"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>

#include "simd/functions.hpp"

namespace etasweep {
namespace {

constexpr std::size_t pairs_at_once = 16;

/// For |a| ≤ 1 the poles at ±i decide the error, whatever h is. The integrand is even, so half the nodes do.
using OwenRule = boost::math::quadrature::gauss<double, 24>;
constexpr std::size_t owen_nodes = 12;

/// T(h, a) as a sum of `rest` and an integral that ends within ±1.
struct OwenTerm {
  double height = 0;
  double end = 0;
  double rest = 0;
};

/// For a = rise/(h sine), with the limits where that is infinite or 0/0. Beyond 1 it takes
/// T(h, a) + T(ah, 1/a) = (sign a − ⟨sign(u + h)⟩⟨sign(u + ah)⟩)/4.
OwenTerm owen_term(double h, double rise, double sine) {
  constexpr double far = 9;  // T < 1e-19.
  if (std::abs(h) > far || rise == 0) return {};
  const double other = rise / sine;
  if (std::abs(other) <= std::abs(h)) return {h, other / h};
  const double rest = (((h < 0) == (other < 0) ? 1 : -1) - sign_mean(h) * sign_mean(other)) / 4;
  return std::abs(other) > far ? OwenTerm{.rest = rest} : OwenTerm{other, -h / other, rest};
}

/// Its closed part. The rest is −4 times the integrals of the two terms.
double split_correlation(const SignPair& pair, OwenTerm* terms) {
  const double h = pair.h, k = pair.k, cosine = pair.cosine, sine = pair.sine;
  terms[0] = terms[1] = {};
  if (std::isnan(h + k + cosine + sine)) return h + k + cosine + sine;
  if (h == 0 && k == 0) return 2 * std::numbers::inv_pi * std::atan2(cosine, sine);
  if (sine == 0) return cosine * (1 - std::abs(sign_mean(h) - sign_mean(cosine * k)));
  // b − cosine · a, without the rounding of the product, which a small sine would magnify.
  const double side = std::copysign(1.0, cosine);
  const double shortfall = sine * sine / (1 + std::abs(cosine));
  const auto rise = [&](double a, double b) { return (b - side * a) + side * shortfall * a; };
  terms[0] = owen_term(h, rise(h, k), sine);
  terms[1] = owen_term(k, rise(k, h), sine);
  return ((h < 0) == (k < 0) ? 1 : -1) - 4 * (terms[0].rest + terms[1].rest);
}

void correlate_few(std::span<const SignPair> pairs, double* correlations) {
  struct Nodes {
    std::array<double, owen_nodes> squares, weights;
  };
  static const Nodes rule = [] {
    Nodes made{};
    for (std::size_t q = 0; q < owen_nodes; ++q) {
      made.squares[q] = OwenRule::abscissa()[q] * OwenRule::abscissa()[q];
      made.weights[q] = OwenRule::weights()[q];
    }
    return made;
  }();
  std::array<double, 2 * pairs_at_once * owen_nodes> exponentials, weights;
  std::array<std::size_t, 2 * pairs_at_once> owners;
  std::size_t count = 0;
  for (std::size_t j = 0; j < pairs.size(); ++j) {
    std::array<OwenTerm, 2> terms;
    correlations[j] = split_correlation(pairs[j], terms.data());
    for (const OwenTerm& term : terms) {
      if (term.end == 0) continue;
      for (std::size_t q = 0; q < owen_nodes; ++q) {
        const double square = 1 + term.end * term.end * rule.squares[q];
        exponentials[count * owen_nodes + q] = -term.height * term.height / 2 * square;
        weights[count * owen_nodes + q] = term.end * rule.weights[q] / square;
      }
      owners[count++] = j;
    }
  }
  if (count > 0) simd::exp(std::span(exponentials).first(count * owen_nodes), exponentials.data());
  for (std::size_t t = 0; t < count; ++t) {
    double integral = 0;
    for (std::size_t q = t * owen_nodes; q < (t + 1) * owen_nodes; ++q)
      integral += weights[q] * exponentials[q];
    correlations[owners[t]] -= 2 * std::numbers::inv_pi * integral;
  }
}

}  // namespace

void sign_correlations(std::span<const SignPair> pairs, double* correlations) {
  for (std::size_t first = 0; first < pairs.size(); first += pairs_at_once)
    correlate_few(pairs.subspan(first, std::min(pairs_at_once, pairs.size() - first)), correlations + first);
}

double sign_correlation(const SignPair& pair) {
  double correlation = 0;
  correlate_few({&pair, 1}, &correlation);
  return correlation;
}

}  // namespace etasweep
