#include <algorithm>
#include <boost/math/special_functions/owens_t.hpp>
#include <cmath>

#include "numerics/gaussian_average.hpp"
#include "numerics/quadrature.hpp"
#include "numerics/semidefinite.hpp"
#include "numerics/sign_correlation.hpp"
#include "support/catch.hpp"

namespace etasweep {
namespace {

/// mean + shared · u + own · (a normal of its own). Given u, such fields are independent.
struct LinkedField {
  double mean;
  double shared;
  double own;
};

Fields law_of(const std::vector<LinkedField>& linked) {
  Fields fields{.covariance = Matrix(linked.size(), linked.size())};
  for (std::size_t a = 0; a < linked.size(); ++a) {
    fields.mean.push_back(linked[a].mean);
    for (std::size_t b = 0; b < linked.size(); ++b)
      fields.covariance(a, b) = linked[a].shared * linked[b].shared;
    fields.covariance(a, a) += linked[a].own * linked[a].own;
  }
  return fields;
}

double average_given(double u, const LinkedField& field, const GatedFactor& factor) {
  const double mean = field.mean + field.shared * u;
  const double variance = field.own * field.own;
  const double width = std::sqrt(variance + factor.smoothing);
  const double density = normal_density(mean / width) / width;
  const double sign = sign_mean(mean / width);
  const double gate[] = {1, (1 + sign) / 2, sign, density};
  const double slope[] = {0, density, 2 * density, -mean / (width * width) * density};
  const auto kind = static_cast<std::size_t>(factor.gate);
  return factor.linear ? mean * gate[kind] + variance * slope[kind] : gate[kind];
}

/// The average of one factor on each field as an integral over u, graded towards where each field vanishes.
double integral_over_shared(const std::vector<LinkedField>& linked, const std::vector<GatedFactor>& factors) {
  std::vector<double> edges;
  for (int j = -10; j <= 10; ++j) edges.push_back(j);
  for (const LinkedField& field : linked) {
    for (int level = 0; std::ldexp(field.own, level) < 1; ++level) {
      for (const int side : {-1, 1})
        edges.push_back((side * std::ldexp(field.own, level) - field.mean) / field.shared);
    }
  }
  std::sort(edges.begin(), edges.end());
  double sum = 0;
  for (std::size_t j = 0; j + 1 < edges.size(); ++j) {
    for (auto [u, weight] : gauss_panel(edges[j], edges[j + 1])) {
      for (const GatedFactor& factor : factors) weight *= average_given(u, linked[factor.field], factor);
      sum += weight * normal_density(u);
    }
  }
  return sum;
}

TEST_CASE("Gaussian averages equal an integral over a common factor, however close the fields") {
  // Powers of two keep the covariance exact.
  const double own = GENERATE(0.75, 0x1p-4, 0x1p-16);
  const double offset = GENERATE(0.0, 1.0);
  const std::vector<LinkedField> linked = {{0.25 * offset, 1, own},
                                           {(0.25 + own) * offset, 1, 2 * own},
                                           {0.5 * offset, -0.5, own},
                                           {-1.5 * offset, 1.25, 0.5}};
  const std::vector<GatedFactor> kinds = {{.linear = true, .gate = Gate::step},
                                          {.gate = Gate::step},
                                          {.gate = Gate::sign, .smoothing = 1},
                                          {.linear = true},
                                          {.linear = true, .gate = Gate::delta, .smoothing = 0.3},
                                          {.gate = Gate::delta, .smoothing = 1}};
  for (std::size_t choice = 0; choice < 72; ++choice) {
    std::vector<GatedFactor> factors;
    for (std::size_t field = 0; field < 4; ++field) {
      factors.push_back(kinds[(choice + field * (choice / 6) / 2) % kinds.size()]);
      factors.back().field = field;
      CAPTURE(own, offset, choice, field);
      CHECK_THAT(gaussian_average(law_of(linked), factors),
                 WithinAbs(integral_over_shared(linked, factors), 1e-13));
    }
  }
}

TEST_CASE("Gaussian averages take repeated, equal and constant fields") {
  const Fields fields = law_of({{0, 2, 0}, {0, 2, 0}, {0, -1, 0}, {0.5, 0, 0}});
  const auto relu = [](std::size_t field) { return GatedFactor{field, true, Gate::step}; };
  const auto average = [&](std::vector<GatedFactor> factors) { return gaussian_average(fields, factors); };
  CHECK_THAT(average({relu(0), relu(0), relu(0), relu(0)}), WithinRel(24.0, 1e-14));
  CHECK_THAT(average({relu(0), relu(1), relu(0), relu(1)}), WithinRel(24.0, 1e-13));
  CHECK_THAT(average({relu(0), relu(2)}), WithinAbs(0, 1e-13));
  CHECK_THAT(average({relu(0), relu(0), relu(3)}), WithinRel(1.0, 1e-14));
  CHECK(average({{0, false, Gate::delta}, relu(0)}) == 0);
  // erf(z/√2) of a standard normal is uniform on (−1, 1).
  const GatedFactor erf{2, false, Gate::sign, 1};
  CHECK_THAT(average({erf, erf, erf, erf}), WithinRel(0.2, 1e-14));
}

TEST_CASE("the correlation of signs is continuous where a mean or the angle vanishes") {
  for (const double k : {-0.7, 0.0, 0.4}) {
    CHECK_THAT(sign_correlation({0, k, 0.6, 0.8}), WithinAbs(sign_correlation({-1e-13, k, 0.6, 0.8}), 1e-12));
    for (const double cosine : {-1.0, 1.0}) {
      CHECK_THAT(sign_correlation({0.4, k, cosine, 0}),
                 WithinAbs(sign_correlation({0.4, k, cosine, 1e-13}), 1e-12));
    }
  }
}

TEST_CASE("the correlations of signs agree with Owen's T in extended precision") {
  std::vector<SignPair> pairs;
  for (const double h : {-9.5, -4.1, -0.8, -1e-3, 0.3, 1.7, 6.2}) {
    for (const double k : {-7.3, -1.1, 0.02, 0.31, 2.4, 30.0}) {
      for (const double angle : {0.01, 0.4, 1.3, 1.6, 2.2, 3.1})
        pairs.push_back({h, k, std::cos(angle), std::sin(angle)});
    }
  }
  std::vector<double> found(pairs.size());
  sign_correlations(pairs, found.data());
  for (std::size_t j = 0; j < pairs.size(); ++j) {
    const SignPair& pair = pairs[j];
    const long double angle = std::atan2(static_cast<long double>(pair.sine), pair.cosine);
    const auto term = [&](long double a, long double b) {
      return boost::math::owens_t(a, (b - std::cos(angle) * a) / (a * std::sin(angle)));
    };
    const long double exact =
        (pair.h * pair.k > 0 ? 1 : -1) - 4 * (term(pair.h, pair.k) + term(pair.k, pair.h));
    CAPTURE(pair.h, pair.k, pair.cosine);
    CHECK_THAT(found[j], WithinAbs(static_cast<double>(exact), 1e-15));
    CHECK(found[j] == sign_correlation(pair));
  }
}

TEST_CASE("a singular covariance has a narrow root, and an indefinite matrix is told apart") {
  Matrix C = law_of({{0, 1, 0}, {0, 1e-4, 0}, {0, 0, 0}, {0, 3, 2}}).covariance;
  CHECK(is_semidefinite(C));
  const Matrix root = semidefinite_root(C);
  REQUIRE(root.columns() == 2);
  CHECK_THAT(root(1, 0) * root(3, 0) + root(1, 1) * root(3, 1), WithinRel(C(1, 3), 1e-14));
  C(1, 1) *= 1 - 1e-6;
  CHECK_FALSE(is_semidefinite(C));
  C = Matrix(2, 2);
  C(0, 1) = C(1, 0) = 1;
  CHECK_FALSE(is_semidefinite(C));
}

}  // namespace
}  // namespace etasweep
