#include <cmath>
#include <numbers>

#include "models/activations/averages.hpp"
#include "models/activations/hermite_series.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::testing {
namespace {

std::vector<double> sample_places() {
  std::vector<double> x(1003);
  for (std::size_t j = 0; j < x.size(); ++j) x[j] = 0.0811 * (static_cast<double>(j) - 501.3);
  return x;
}

TEST_CASE("each activation has its value, and derivatives that fit it") {
  using Known = std::pair<const char*, double (*)(double)>;
  const auto [text, exact] = GENERATE(
      Known{"gelu", [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
      Known{"silu", [](double x) { return x / (1 + std::exp(-x)); }},
      Known{"tanh", [](double x) { return std::tanh(x); }},
      Known{"erf", [](double x) { return std::erf(x / std::numbers::sqrt2); }},
      Known{"hermite3", [](double x) { return (x * x - 3) * x / std::sqrt(6); }},
      Known{"log(1 + exp(x))", [](double x) { return std::log1p(std::exp(x)); }},
      Known{"tanh(7*x)", [](double x) { return std::tanh(7 * x); }},
      Known{"sin(x)/x", [](double x) { return std::sin(x) / x; }},
      Known{"if(x > 0, x, exp(x) - 1)", [](double x) { return x > 0 ? x : std::expm1(x); }},
      Known{"max(-1/3, min(x, 1.01))", [](double x) { return std::max(-1.0 / 3, std::min(x, 1.01)); }});
  CAPTURE(text);
  const Activation& g = activation_named(text);
  std::array<double, 3> worst{};
  for (const double x : sample_places()) {
    const double step = 1e-4;
    const double size = 1 + std::abs(exact(x));
    const std::array differences = {
        exact(x),
        (8 * (exact(x + step / 2) - exact(x - step / 2)) - exact(x + step) + exact(x - step)) / (6 * step),
        (exact(x + step) - 2 * exact(x) + exact(x - step)) / (step * step)};
    for (std::size_t order = 0; order < 3; ++order)
      worst[order] = std::max(worst[order], std::abs(g.at(x)[order] - differences[order]) / size);
  }
  CHECK(worst[0] < 3e-13);
  CHECK(worst[1] < 1e-9);
  CHECK(worst[2] < 1e-4);

  check_same_on_all_targets([&] {
    std::vector<double> all = sample_places();
    const std::size_t count = all.size();
    all.resize(3 * count);
    g.apply({all.data(), count}, all.data(), &all[count], &all[2 * count]);
    return all;
  });
  CHECK(std::isnan(g.at(not_a_number)[0]));
}

TEST_CASE("the kinks of a formula are found") {
  const Activation& clipped = activation_named("max(-1/3, min(x, 1.01))");
  REQUIRE(clipped.kinks.size() == 2);
  CHECK_THAT(clipped.kinks[0].x, WithinAbs(-1.0 / 3, 1e-10));
  CHECK(clipped.kinks[1].x == 1.01);
  CHECK_THAT(clipped.kinks[1].jump(1), WithinAbs(-1, 1e-11));
  CHECK_FALSE(clipped.jumps(0));

  const Activation& elu = activation_named("if(x > 0, x, exp(x) - 1)");
  REQUIRE(elu.kinks.size() == 1);
  CHECK(elu.kinks[0].x == 0);
  CHECK_FALSE(elu.jumps(1));
  CHECK_THAT(elu.kinks[0].jump(2), WithinAbs(-1, 1e-8));
  CHECK(activation_named("tanh(7*x)").kinks.empty());
  CHECK(activation_named("x/(1 + abs(x))").is_odd);
}

TEST_CASE("a formula for a built-in activation is that activation") {
  CHECK(&activation_named("x/(1 + exp(-x))") == &activation_named("silu"));
  CHECK(&activation_named("max(x, 0)") == &activation_named("relu"));
  CHECK(&activation_named("min(max(x, 0), 100)") != &activation_named("relu"));
}

TEST_CASE("a formula goes on along its asymptote where it would overflow") {
  CHECK_THAT(activation_named("log(1 + exp(x))").at(1e4)[0], WithinRel(1e4, 1e-13));
  CHECK(activation_named("min(max(x, 0), 1000)").at(2000)[0] == 1000);
}

TEST_CASE("only a formula that bends beyond its table is taken to") {
  for (const char* text : {"erf", "tanh", "relu", "linear", "gelu", "silu", "sign", "log(1 + exp(x))"}) {
    INFO(text);
    CHECK(std::isfinite(activation_named(text).core));
  }
  CHECK(activation_named("min(max(x, 0), 1000)").bends_far_out);
}

TEST_CASE("polynomials are recognised, and averaged exactly at any length") {
  CHECK(activation_named("x^4 - x").is_polynomial);
  for (const char* text : {"x^2 + 1e-6*sin(x)", "x*abs(x)", "gelu"})
    CHECK_FALSE(activation_named(text).is_polynomial);
  // Isserlis: ⟨x³y³⟩ = 9 C var(x) var(y) + 6 C³.
  const Activation& cube = activation_named("x^3");
  CHECK_THAT(pair_averages(cube, cube, {0, 0, 4, 9, 5}).value_value,
             WithinRel(9.0 * 5 * 4 * 9 + 6 * 125, 1e-12));
  const Activation& sixth = activation_named("hermite6");
  CHECK_THAT(pair_averages(sixth, sixth, {.covariance = 0.7}).value_value,
             WithinAbs(std::pow(0.7, 6), 1e-13));
}

TEST_CASE("an activation that cannot be used says why") {
  CHECK_THAT(activation_problem("rellu", true), ContainsSubstring("one of erf, relu"));
  CHECK_THAT(activation_problem("log(x)", true), ContainsSubstring("not a finite number"));
  CHECK_THAT(activation_problem("sqrt(abs(x))", true), ContainsSubstring("too steep near x = 0"));
  CHECK_THAT(activation_problem("if(x > 0.5, 1, 0)", true), ContainsSubstring("jumps at x = 0.5"));
  CHECK_THAT(activation_problem("x + y", true), ContainsSubstring("y"));
  CHECK(activation_problem("sign", false).empty());
}

TEST_CASE("averages of pairs have their closed forms at any correlation and scale") {
  const double cosine = GENERATE(-1.0, -0.4, 0.0, 0.9, 0.999999, 1.0);
  const double variance = GENERATE(1e-4, 1.0, 9.0, 1e8);
  CAPTURE(cosine, variance);
  const NormalPair law{.variance_x = variance, .variance_y = variance, .covariance = cosine * variance};
  const auto of = [&](const char* g, const char* h) {
    return pair_averages(activation_named(g), activation_named(h), law);
  };
  constexpr double pi = std::numbers::pi;
  CHECK_THAT(of("erf", "erf").value_value,
             WithinAbs(2 / pi * std::asin(law.covariance / (1 + variance)), 1e-11));
  const double area = 1 + 2 * variance + variance * variance * (1 - cosine) * (1 + cosine);
  CHECK_THAT(of("erf", "erf").slope_slope, WithinRel(2 / pi / std::sqrt(area), 1e-8));
  CHECK_THAT(of("erf", "sign").value_value,
             WithinAbs(2 / pi * std::asin(cosine * std::sqrt(variance / (1 + variance))), 1e-11));

  const double angle = std::acos(cosine);
  const PairAverages relu = of("relu", "relu");
  CHECK_THAT(relu.value_value / variance,
             WithinAbs((std::sin(angle) + (pi - angle) * cosine) / (2 * pi), 1e-10));
  CHECK_THAT(relu.slope_slope, WithinAbs((pi - angle) / (2 * pi), 1e-10));
  CHECK_THAT(relu.curvature_value, WithinAbs(std::sin(angle) / (2 * pi), 1e-10));
  if (variance == 1)
    CHECK_THAT(of("hermite4", "hermite4").value_value, WithinAbs(std::pow(cosine, 4), 1e-11));
}

TEST_CASE("a steep activation has the averages of a gentle one with longer units") {
  using Case = std::pair<const char*, const char*>;
  const auto [steep, gentle] = GENERATE(Case{"tanh(5*x)", "tanh"}, Case{"1/(1 + 25*x^2)", "1/(1 + x^2)"});
  const auto curvature = [](const char* text, double variance) {
    const Activation& g = activation_named(text);
    return variance * pair_averages(g, g, {0, 0, variance, variance, variance / 2}).curvature_value;
  };
  CHECK_THAT(curvature(steep, 1), WithinAbs(curvature(gentle, 25), 1e-7));
}

TEST_CASE("Hermite series give the covariance of two activations") {
  using Case = std::pair<const char*, double>;
  const auto [text, tolerance] =
      GENERATE(Case{"tanh", 3e-9}, Case{"gelu", 3e-9}, Case{"hermite3", 1e-9},
               Case{"if(x > 0, x, exp(x) - 1)", 2e-6}, Case{"max(-1/3, min(x, 1.01))", 2e-4});
  const double cosine = GENERATE(-0.6, 0.9, 0.99, 1.0);
  CAPTURE(text, cosine);
  const Activation& g = activation_named(text);
  const auto expanded = [&](double mean, double width) {
    HermiteSeries series;
    series.prepare(g, width, HermiteSeries::terms_for(g, 1.2));
    series.expand({&mean, 1});
    return series;
  };
  const HermiteSeries first = expanded(0.3, 1.2);
  const HermiteSeries second = expanded(-0.1, 1.1);
  double sum = first.term(0)[0] * second.term(0)[0];
  first.add_covariances(second, cosine, 1, &sum);
  CHECK_THAT(sum,
             WithinAbs(pair_averages(g, g, {0.3, -0.1, 1.44, 1.21, 1.32 * cosine}).value_value, tolerance));
}

}  // namespace
}  // namespace etasweep::testing
