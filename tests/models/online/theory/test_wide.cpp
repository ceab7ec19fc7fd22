// Wide networks, and schedules.
#include <numbers>

#include "models/online/engines/ensembles.hpp"
#include "models/online/theory/linearisation.hpp"

namespace etasweep::testing {
namespace {

TEST_CASE("a few units of each kind give the curve of all of them") {
  const Settings changes = GENERATE(
      values<Settings>({{{"eta_w", "0.1"}, {"eta_bias", "0.2"}, {"phi", "0.3"}},
                        {{"M", "1"}, {"activation", "linear"}},
                        {{"K", "1"}, {"M", "6"}, {"activation", "relu"}},
                        {{"eta_w", "0.1"}, {"scaling", "0.5"}},
                        {{"M", "1"}, {"eta_w", "0.1"}, {"scaling", "fast"}, {"closure", "gaussian"}}}));
  INFO(described(changes));
  PointStudy study =
      online_study("curve", {{"K", "6"}, {"M", "5"}, {"eta", "0.1"}, {"R0", "0.4"}}, changes, {0.5});
  study.header.keep = {"overlaps"};
  Values symmetric = study.theory();

  // Differences in the last digits hide the symmetry.
  for (const auto& [name, units] : {std::pair{"bias0", "K"}, {"v", "M"}}) {
    NetworkArray array{name, static_cast<std::uint64_t>(study.point[units]), 0};
    for (std::uint64_t i = 0; i < array.rows; ++i)
      array.values.push_back(study.point[name] + 1e-14 * static_cast<double>(i));
    study.header.network.push_back(array);
  }
  Values whole = study.theory();
  for (const char* name : {"eg", "R_full", "Q_full", "w_full"}) {
    for (std::size_t j = 0; j < whole.of(name).size(); ++j)
      CHECK_THAT(symmetric.of(name)[j], WithinAbs(whole.of(name)[j], 1e-9));
  }
}

TEST_CASE("the stability of independent units is that of all their modes") {
  const Settings changes = GENERATE(values<Settings>(
      {{}, {{"scaling", "fast"}}, {{"activation", "relu"}}, {{"activation", "gelu"}, {"scaling", "0.5"}}}));
  INFO(described(changes));
  const PointStudy study = online_study(
      "stability",
      {{"K", "4"}, {"eta_w", "0.05"}, {"eta_bias", "0.08"}, {"phi", "0.4"}, {"T", "1.3"}, {"v", "0.8"}},
      changes);
  const online::Setup setup = online::make_setup(study.request());
  const auto whole = online::whole_linearisation(setup, {});
  const auto wide = online::wide_linearisation(setup);
  CHECK_THAT(wide->critical_rate(), WithinRel(whole->critical_rate(), 1e-8));
  CHECK_THAT(wide->perpendicular(0.3).front(), WithinRel(whole->perpendicular(0.3).front(), 1e-8));
  CHECK_THAT(wide->parallel(0.3).front(), WithinRel(whole->parallel(0.3).front(), 1e-7));
}

TEST_CASE("a million units have the limits of many") {
  CHECK_THAT(1e6 * last_of(theory_of("critical", {{"K", "1e6"}}), "eta_c"),
             WithinRel(std::numbers::pi * std::numbers::sqrt3, 1e-6));
  const auto per_unit = [](const char* measure, double K) {
    const Settings settings = {
        {"K", format_number(K)}, {"eta", format_number(2 / K)}, {"R0", "0.1"}, {"alpha_max", "1"}};
    return last_of(theory_of(measure, settings, {20 * K}), "eg") / K;
  };
  for (const char* measure : {"curve", "plateau"})
    CHECK_THAT(per_unit(measure, 1e6), WithinRel(per_unit(measure, 1e4), 1e-3));
}

TEST_CASE("a plateau has Saad and Solla's order parameters as the rate vanishes") {
  const double K = GENERATE(3, 100);
  Values plateau = theory_of("plateau", {{"K", format_number(K)}, {"eta", "1e-9"}, {"Q0", "0"}, {"R0", "0"}});
  CHECK_THAT(plateau.of("Q")[0], WithinRel(1 / (2 * K - 1), 1e-6));
  CHECK_THAT(plateau.of("C")[0], WithinRel(1 / (2 * K - 1), 1e-6));
  CHECK_THAT(plateau.of("R")[0], WithinRel(1 / std::sqrt(K * (2 * K - 1)), 1e-6));
}

TEST_CASE("many linear units relax as one unit with the rate K·eta does") {
  const Values linear = theory_of("stability", {{"K", "32"}, {"activation", "linear"}, {"eta", "0.003"}});
  CHECK_THAT(last_of(linear, "rate"), WithinRel(0.096 * (0.096 - 2), 1e-9));
}

TEST_CASE("zero modes stay out of the rate of independent units") {
  Settings settings = GENERATE(values<Settings>(
      {{}, {{"phi", "0.4"}}, {{"eta_w", "0.3"}}, {{"phi", "0.4"}, {"eta_bias", "0.2"}, {"scaling", "0.5"}}}));
  settings.insert(
      {{"K", "6"}, {"activation", GENERATE(as<std::string>(), "hermite2", "x^2", "relu")}, {"eta", "0.01"}});
  INFO(described(settings));
  const online::Setup setup = online::make_setup(online_study("stability", settings).request());
  CHECK_THAT(online::wide_linearisation(setup)->parallel(0.01).front(),
             WithinRel(online::whole_linearisation(setup, {})->parallel(0.01).front(), 1e-7));
}

TEST_CASE("a wide plateau is found though its slowest modes are far slower than the rest") {
  const Settings trained = {{"K", "10000"}, {"R0", "0"}, {"eta_w", "1"}, {"eta", "1e-4"}};
  CHECK_THAT(last_of(theory_of("plateau", trained), "eg"),
             WithinRel(last_of(theory_of("curve", trained, {1e9}), "eg"), 1e-5));
  const auto scaled_overlap = [](double K) {
    const Settings settings = {
        {"K", format_number(K)}, {"eta", format_number(0.1 / K)}, {"activation", "hermite2"}, {"N", "1e9"}};
    return K * last_of(theory_of("plateau", settings), "C");
  };
  CHECK_THAT(scaled_overlap(1e6), WithinRel(scaled_overlap(1e4), 1e-3));
}

TEST_CASE("the escape rate goes on smoothly into the wide networks") {
  const auto rate = [](const char* K) {
    return last_of(theory_of("plateau", {{"K", K}, {"eta", "0.01"}}), "escape_rate");
  };
  CHECK_THAT(rate("65"), WithinRel(3 * rate("64") - 3 * rate("63") + rate("62"), 1e-3));
}

TEST_CASE("a stiff curve crosses the jump of its schedule") {
  const auto eg = [](const char* scaling, const char* eta_w) {
    const Settings settings = {{"eta", "1"},
                               {"R0", "0.3"},
                               {"schedule", "if(alpha < 2.3, 1, 0.2)"},
                               {"scaling", scaling},
                               {"eta_w", eta_w}};
    return last_of(theory_of("curve", settings, {6}), "eg");
  };
  CHECK_THAT(eg("slow", "1e9"), WithinRel(eg("0.5", "1"), 1e-7));
}

TEST_CASE("a linear unit follows the integral of its schedule, across jumps and rests") {
  // ln eg falls by the integral of 2η − η².
  const auto log_error = [](const char* schedule, double alpha) {
    return std::log(last_of(
        theory_of("curve", {{"activation", "linear"}, {"R0", "0"}, {"eta", "0.5"}, {"schedule", schedule}},
                  {alpha}),
        "eg"));
  };
  CHECK_THAT(log_error("if(alpha < 2.3, 1, 0.2)", 10), WithinAbs(-2.3 * 0.75 - 7.7 * 0.19, 1e-9));
  CHECK_THAT(log_error("(alpha > 500)*(alpha < 504)", 1000), WithinAbs(-3, 1e-8));
  CHECK_THAT(log_error("(alpha > 500)*(alpha < 500.1)", 1000), WithinAbs(-0.075, 1e-8));
  const double share = 0.5 - std::asin(0.9) / std::numbers::pi;
  CHECK_THAT(log_error("0.02*(sin(20*alpha) > 0.9)", 20 * std::numbers::pi),
             WithinRel(-0.0199 * 20 * std::numbers::pi * share, 1e-7));
  CHECK_THAT(log_error("sqrt(1 - alpha/6)", 6), WithinAbs(-4 + 0.75, 1e-7));
  CHECK_THAT(log_error("2*eta", 4), WithinAbs(-3, 1e-9));
}

}  // namespace
}  // namespace etasweep::testing
