#include "numerics/orthant.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/owens_t.hpp>

namespace etasweep {
namespace {

namespace policies = boost::math::policies;
using Quietly =
    policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>>;

/// Owen's T(h, rise / (h sine)), with its limits where the ratio is infinite or 0/0.
double owen_term(double h, double rise, double sine) {
  if (std::abs(h) > 9) return 0;  // T < 1e-19.
  if (h == 0) return std::copysign(0.25, rise);
  return rise == 0 ? 0 : boost::math::owens_t(h, rise / h / sine, Quietly());
}

/// The lower-triangular coordinates of up to four variables, by Gram-Schmidt.
using Triangle = std::array<std::array<double, 4>, 4>;

Triangle triangulate(std::span<const NormalVariable* const> variables, std::size_t dimension) {
  std::array<NormalVariable, 4> rest;
  for (std::size_t i = 0; i < variables.size(); ++i) rest[i] = *variables[i];
  Triangle triangle{};
  for (std::size_t j = 0; j < variables.size(); ++j) {
    const long double variance = covariance(rest[j], rest[j], dimension);
    const long double length = std::sqrt(variance);
    triangle[j][j] = static_cast<double>(length);
    for (std::size_t i = j + 1; i < variables.size() && variance > 0; ++i) {
      triangle[i][j] = static_cast<double>(covariance(rest[i], rest[j], dimension) / length);
      condition(rest[i], rest[j], variance, dimension);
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

  /// `variables` are the partner, the loose one and the others.
  PlackettTerm(std::span<const NormalVariable* const> variables, std::size_t dimension)
      : L_(triangulate(variables, dimension)), count_(variables.size()) {
    const NormalVariable& partner = *variables[0];
    h_[0] = static_cast<double>(partner.mean);
    for (std::size_t i = 1; i < count_; ++i) {
      h_[i] = static_cast<double>(variables[i]->mean -
                                  covariance(*variables[i], partner, dimension) * partner.mean);
    }
  }

  /// The distance of the loose variable from the span of the rest: the term is singular at φ ≈ i times this.
  double clearance() const {
    if (count_ == 3) return L_[1][1] * L_[2][2] / std::hypot(L_[2][2], L_[2][1]);
    return L_[1][1] * L_[2][2] * L_[3][3] / area(1);
  }

  double operator()(double cos_phi, double sin_phi) const {
    const double correlation = L_[1][0];
    if (correlation == 0) return 0;
    const double tied = cos_phi * L_[1][1];
    const double variance = tied * tied + sin_phi * sin_phi;  // Of the loose variable, given the partner.
    const double mean = h_[1] + sin_phi * sin_phi / (1 + cos_phi) * correlation * h_[0];
    const double exponent = (h_[0] * h_[0] + mean * mean / variance) / 2;
    if (exponent > 45) return 0;
    const double freed = sin_phi / std::sqrt(variance);
    const double weight = 2 * std::numbers::inv_pi * correlation * freed * std::exp(-exponent);
    return weight * other_signs(tied * mean / variance, freed);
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

  double other_signs(double shift, double freed) const {
    const auto mean = [&](std::size_t i) { return h_[i] - L_[i][1] * shift; };
    const auto product = [&](std::size_t i, std::size_t j) {
      return freed * freed * L_[i][1] * L_[j][1] + L_[i][2] * L_[j][2] + L_[i][3] * L_[j][3];
    };
    const double first = std::sqrt(product(2, 2));
    if (count_ == 3) return sign_mean(mean(2) / first);
    const double second = std::sqrt(product(3, 3));
    return sign_correlation(mean(2) / first, mean(3) / second, product(2, 3) / (first * second),
                            area(freed) / (first * second));
  }

  Triangle L_{};
  std::array<double, 4> h_{};  ///< The partner's mean, and the others' given that the partner is 0.
  std::size_t count_ = 0;
};

/// What the ties of variables[0] to the others add to the moment of three or four signs.
double plackett_integral(std::span<const NormalVariable* const> variables, std::size_t dimension,
                         bool centred) {
  const std::size_t partners = variables.size() - 1;
  std::array<PlackettTerm, 3> terms;
  double scale = 1;
  for (std::size_t j = 0; j < partners; ++j) {
    const std::array order = {variables[1 + j], variables[0], variables[1 + (j + 1) % partners],
                              variables[1 + (j + 2) % partners]};
    terms[j] = PlackettTerm(std::span(order).first(variables.size()), dimension);
    scale = std::min(scale, terms[j].clearance());
  }
  scale = std::max(scale, 1e-10);

  // With φ = scale · sinh u, the integrand is analytic within π/2 of the real axis; means halve that.
  const auto integrand = [&](double u) {
    const double growth = std::exp(u);
    const double phi = scale * (growth - 1 / growth) / 2;
    const double cos_phi = std::cos(phi);
    const double sin_phi = std::sin(phi);
    double sum = 0;
    for (std::size_t j = 0; j < partners; ++j) sum += terms[j](cos_phi, sin_phi);
    return sum * scale * (growth + 1 / growth) / 2;
  };
  const double end = std::asinh(std::numbers::pi / 2 / scale);
  const auto panels = static_cast<int>(std::ceil(end / (centred ? 1.8 : 1.1)));
  double integral = 0;
  for (int panel = 0; panel < panels; ++panel) {
    integral += boost::math::quadrature::gauss<double, 15, Quietly>::integrate(
        integrand, end * panel / panels, end * (panel + 1) / panels);
  }
  return integral;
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

// Owen (1956) gives the bivariate normal probability as two values of his function T.
double sign_correlation(double h, double k, double cosine, double sine) {
  if (h == 0 && k == 0) return 2 * std::numbers::inv_pi * std::atan2(cosine, sine);
  if (std::isnan(h + k + cosine + sine)) return h + k + cosine + sine;
  if (sine == 0) return cosine * (1 - std::abs(sign_mean(h) - sign_mean(cosine * k)));
  const double sign_of_means = (h < 0) == (k < 0) ? 1 : -1;
  // b − cosine · a, without the rounding of the product, which a small sine would magnify.
  const double side = std::copysign(1.0, cosine);
  const double shortfall = sine * sine / (1 + std::abs(cosine));
  const auto rise = [&](double a, double b) { return (b - side * a) + side * shortfall * a; };
  return sign_of_means - 4 * (owen_term(h, rise(h, k), sine) + owen_term(k, rise(k, h), sine));
}

double sign_moment(std::span<const NormalVariable* const> variables, std::size_t dimension) {
  if (variables.empty()) return 1;
  const bool centred =
      std::all_of(variables.begin(), variables.end(), [](const NormalVariable* z) { return z->mean == 0; });
  if (centred && variables.size() % 2 == 1) return 0;
  const auto h = static_cast<double>(variables[0]->mean);
  if (variables.size() == 1) return sign_mean(h);
  if (variables.size() == 2) {
    const Triangle L = triangulate(variables, dimension);
    return sign_correlation(h, static_cast<double>(variables[1]->mean), L[1][0], L[1][1]);
  }
  const double untied = h == 0 ? 0 : sign_mean(h) * sign_moment(variables.subspan(1), dimension);
  return untied + plackett_integral(variables, dimension, centred);
}

}  // namespace etasweep
