#include "numerics/orthant.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>

#include "numerics/sign_correlation.hpp"
#include "simd/functions.hpp"

namespace etasweep {
namespace {

using Factors = std::span<const SignFactor>;

using Rule = boost::math::quadrature::gauss<double, 16>;
constexpr std::size_t nodes = 16;
using AtNodes = std::array<double, nodes>;

/// The nodes of one panel over an angle φ.
struct Angles {
  AtNodes cosines, sines, weights;
  AtNodes shortfalls;  ///< 1 − cos φ.
};

/// The lower-triangular coordinates of up to four variables, by Gram-Schmidt.
using Triangle = std::array<std::array<double, 4>, 4>;

Triangle triangulate(Factors factors, std::size_t dimension) {
  std::array<NormalVariable, 4> rest;
  for (std::size_t i = 0; i < factors.size(); ++i)
    std::copy_n(factors[i].variable->direction.begin(), dimension, rest[i].direction.begin());
  Triangle triangle{};
  for (std::size_t j = 0; j < factors.size(); ++j) {
    const long double variance = covariance(rest[j], rest[j], dimension);
    const long double length = std::sqrt(variance);
    triangle[j][j] = static_cast<double>(length);
    for (std::size_t i = j + 1; i < factors.size() && variance > 0; ++i) {
      const long double slope = covariance(rest[i], rest[j], dimension) / variance;
      triangle[i][j] = static_cast<double>(slope * length);
      for (std::size_t d = 0; d < dimension; ++d) rest[i].direction[d] -= slope * rest[j].direction[d];
    }
  }
  return triangle;
}

/// Plackett's identity (1954): the derivative of ⟨∏ sign⟩ by the correlation of two variables is 4 times
/// their joint density at 0, times the average of the other signs there. The variable `loose` is untied from
/// the rest along cos φ · loose + sin φ · (fresh noise); this is the term of one `partner` along that path.
class PlackettTerm {
 public:
  PlackettTerm() = default;

  /// `factors` are the partner, the loose one and the others.
  PlackettTerm(Factors factors, std::size_t dimension)
      : L_(triangulate(factors, dimension)), count_(factors.size()) {
    const NormalVariable& partner = *factors[0].variable;
    h_[0] = factors[0].mean();
    for (std::size_t i = 1; i < count_; ++i) {
      const NormalVariable& z = *factors[i].variable;
      h_[i] = static_cast<double>(z.mean - covariance(z, partner, dimension) * partner.mean);
      offsets_[i] = factors[i].offset;
    }
  }

  /// The distance of the loose variable from the span of the rest: the term is singular at φ ≈ i times this.
  double clearance() const {
    if (count_ == 3) return L_[1][1] * L_[2][2] / std::hypot(L_[2][2], L_[2][1]);
    return L_[1][1] * L_[2][2] * L_[3][3] / area(1);
  }

  double integrate(const Angles& angles) const {
    const double correlation = L_[1][0];
    if (correlation == 0) return 0;
    AtNodes densities, shifts, freed;
    for (std::size_t q = 0; q < nodes; ++q) {
      const double tied = angles.cosines[q] * L_[1][1];
      // Of the loose variable, given the partner.
      const double inverse_width = 1 / std::sqrt(tied * tied + angles.sines[q] * angles.sines[q]);
      const double mean = (h_[1] + angles.shortfalls[q] * correlation * h_[0]) * inverse_width;
      densities[q] = std::max(-(h_[0] * h_[0] + mean * mean) / 2, -100.0);
      shifts[q] = tied * mean * inverse_width;
      freed[q] = angles.sines[q] * inverse_width;
    }
    if (std::ranges::max(densities) < -45) return 0;
    simd::exp(densities, densities.data());
    const AtNodes others = other_factors(shifts, freed);
    double sum = 0;
    for (std::size_t q = 0; q < nodes; ++q) sum += angles.weights[q] * freed[q] * densities[q] * others[q];
    return 2 * std::numbers::inv_pi * correlation * sum;
  }

 private:
  /// The area spanned by the two other variables, when the fraction `freed` of their second coordinate is
  /// left.
  double area(double freed) const {
    const double flat = L_[2][2] * L_[3][3];
    const double first = L_[2][1] * L_[3][3];
    const double second = L_[2][2] * L_[3][1] - L_[2][1] * L_[3][2];
    return std::sqrt(flat * flat + freed * freed * (first * first + second * second));
  }

  AtNodes other_factors(const AtNodes& shifts, const AtNodes& freed) const {
    const auto product = [&](std::size_t i, std::size_t j, std::size_t q) {
      return freed[q] * freed[q] * L_[i][1] * L_[j][1] + L_[i][2] * L_[j][2] + L_[i][3] * L_[j][3];
    };
    std::array<AtNodes, 2> inverse_widths, means, signs;
    for (std::size_t i = 2; i < count_; ++i) {
      for (std::size_t q = 0; q < nodes; ++q) {
        inverse_widths[i - 2][q] = 1 / std::sqrt(product(i, i, q));
        means[i - 2][q] = (h_[i] - L_[i][1] * shifts[q]) * inverse_widths[i - 2][q];
      }
      simd::erf_sigmoid(means[i - 2], signs[i - 2].data());
    }
    AtNodes averages;
    if (count_ == 3) {
      for (std::size_t q = 0; q < nodes; ++q) averages[q] = offsets_[2] + signs[0][q];
      return averages;
    }
    std::array<SignPair, nodes> pairs;
    for (std::size_t q = 0; q < nodes; ++q) {
      const double scale = inverse_widths[0][q] * inverse_widths[1][q];
      pairs[q] = {means[0][q], means[1][q], product(2, 3, q) * scale, area(freed[q]) * scale};
    }
    sign_correlations(pairs, averages.data());
    for (std::size_t q = 0; q < nodes; ++q)
      averages[q] += offsets_[2] * (offsets_[3] + signs[1][q]) + offsets_[3] * signs[0][q];
    return averages;
  }

  Triangle L_{};
  std::array<double, 4> h_{};  ///< The partner's mean, and the others' given that the partner is 0.
  std::array<double, 4> offsets_{};
  std::size_t count_ = 0;
};

/// What the ties of the first of three or four factors to the others add to their moment.
double plackett_integral(Factors factors, std::size_t dimension, bool centred) {
  const std::size_t partners = factors.size() - 1;
  std::array<PlackettTerm, 3> terms;
  double scale = 1;
  for (std::size_t j = 0; j < partners; ++j) {
    const std::array order = {factors[1 + j], factors[0], factors[1 + (j + 1) % partners],
                              factors[1 + (j + 2) % partners]};
    terms[j] = PlackettTerm(std::span(order).first(factors.size()), dimension);
    scale = std::min(scale, terms[j].clearance());
  }
  scale = std::max(scale, 1e-10) / 2;

  // With tan(φ/2) = scale · sinh u, the integrand is analytic within π/2 of the real axis; means halve that.
  const double end = std::asinh(1 / scale);
  const auto panels = static_cast<int>(std::ceil(end / (centred ? 1.8 : 1.1)));
  const double radius = end / panels / 2;
  double integral = 0;
  for (int panel = 0; panel < panels; ++panel) {
    AtNodes growths;
    for (std::size_t q = 0; q < nodes; ++q)
      growths[q] = radius * (2 * panel + 1 + (q % 2 == 0 ? 1 : -1) * Rule::abscissa()[q / 2]);
    simd::exp(growths, growths.data());
    Angles angles;
    for (std::size_t q = 0; q < nodes; ++q) angles.weights[q] = radius * Rule::weights()[q / 2];
    for (std::size_t q = 0; q < nodes; ++q) {
      const double tangent = scale * (growths[q] - 1 / growths[q]) / 2;
      const double slope = 2 / (1 + tangent * tangent);
      angles.sines[q] = tangent * slope;
      angles.shortfalls[q] = tangent * angles.sines[q];
      angles.cosines[q] = 1 - angles.shortfalls[q];
      angles.weights[q] *= slope * (scale * growths[q] - tangent);
    }
    for (std::size_t j = 0; j < partners; ++j) integral += terms[j].integrate(angles);
  }
  return integral;
}

double correlation_of_signs(const SignFactor& one, const SignFactor& other, std::size_t dimension) {
  const Triangle L = triangulate(std::array{one, other}, dimension);
  return sign_correlation({one.mean(), other.mean(), L[1][0], L[1][1]});
}

/// The same without means. An odd number of signs then averages to 0, and two have a closed form.
double centred_ties(Factors factors, std::size_t dimension) {
  std::array<SignFactor, 4> signs;
  double sum = 0;
  for (std::size_t j = 0; j < factors.size(); ++j) {
    signs[j] = {factors[j].variable};
    double offsets = j == 0 ? 0 : 1;
    for (std::size_t i = 1; i < factors.size(); ++i) offsets *= i == j ? 1 : factors[i].offset;
    if (offsets != 0) sum += offsets * correlation_of_signs(factors[0], factors[j], dimension);
  }
  return factors.size() == 4 ? sum + plackett_integral(signs, dimension, true) : sum;
}

}  // namespace

long double covariance(const NormalVariable& a, const NormalVariable& b, std::size_t dimension) {
  long double sum = 0;
  for (std::size_t i = 0; i < dimension; ++i) sum += a.direction[i] * b.direction[i];
  return sum;
}

void condition(NormalVariable& variable, const NormalVariable& zero, long double zero_variance,
               std::size_t dimension) {
  const long double slope = covariance(variable, zero, dimension) / zero_variance;
  variable.mean -= slope * zero.mean;
  for (std::size_t i = 0; i < dimension; ++i) variable.direction[i] -= slope * zero.direction[i];
}

double sign_moment(Factors factors, std::size_t dimension) {
  if (factors.empty()) return 1;
  const Factors rest = factors.subspan(1);
  const double sign = sign_mean(factors[0].mean());
  const double first = factors[0].offset + sign;
  if (factors.size() == 2) {
    const double untied = factors[0].offset == 0 ? 0 : factors[0].offset * sign_moment(rest, dimension);
    return untied + sign * rest[0].offset + correlation_of_signs(factors[0], rest[0], dimension);
  }
  const double untied = first == 0 ? 0 : first * sign_moment(rest, dimension);
  if (rest.empty()) return untied;
  const bool centred = std::ranges::all_of(factors, [](const SignFactor& each) { return each.mean() == 0; });
  return untied + (centred ? centred_ties(factors, dimension) : plackett_integral(factors, dimension, false));
}

}  // namespace etasweep
