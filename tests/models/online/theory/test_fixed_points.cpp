// Fixed points other than the teacher.
#include <numbers>

#include "models/online/engines/ensembles.hpp"
#include "models/online/theory/fixed_point.hpp"

namespace etasweep::testing {
namespace {

TEST_CASE("a spare unit lowers the critical rate to Biehl and Schwarze's") {
  const Settings spare = {{"K", "2"}, {"M", "1"}, {"eta", "1.8"}, {"N", "2000"}, {"horizon", "30"}};
  CHECK_THAT(last_of(theory_of("critical", spare), "eta_c"), WithinAbs(1.89, 0.005));
  const PointStudy study = online_study("stability", spare);
  check_agreement(mean_over_runs(study, "rate", 32), {last_of(study.theory(), "rate")});
}

TEST_CASE("a spare unit whose w vanishes leaves the critical rate of the others") {
  const Values theory = theory_of("stability", {{"K", "4"},
                                                {"M", "3"},
                                                {"scaling", "0.5"},
                                                {"eta_w", GENERATE(as<std::string>(), "0.11", "0.23")},
                                                {"eta", "1.6"}});
  CHECK_THAT(last_of(theory, "eta_c"),
             WithinRel(last_of(theory_of("critical", {{"K", "3"}}), "eta_c"), 1e-4));
  CHECK(last_of(theory, "unstable") == 0);
}

TEST_CASE("a linear unit with weight decay has its known stability") {
  // Its perpendicular length has the mode η² − 2η(1 + λ), and its overlap the mode −η(1 + λ).
  const double eta = GENERATE(0.5, 2.0, 3.0);
  Values theory = theory_of("stability",
                            {{"activation", "linear"}, {"weight_decay", "0.1"}, {"eta", format_number(eta)}});
  CHECK_THAT(theory.of("rate")[0], WithinRel(std::max(eta * eta - 2.2 * eta, -1.1 * eta), 1e-3));
  CHECK(theory.of("unstable")[0] == (eta > 2.2 ? 1 : 0));
  CHECK_THAT(theory.of("eta_c")[0], WithinRel(2.2, 1e-6));
}

TEST_CASE("the error of a zero mode is not taken for the rate") {
  const Values theory = theory_of("stability", {{"K", "2"},
                                                {"activation", "linear"},
                                                {"scaling", "fast"},
                                                {"eta", "0.2908867791966827"},
                                                {"eta_w", "0.17"},
                                                {"noise", "0.18"}});
  CHECK(last_of(theory, "rate") < -1e-4);
}

TEST_CASE("the critical rate of a fixed point scales with the teacher") {
  const auto critical = [](const Settings& settings, const Settings& changes) {
    return last_of(online_study("critical", settings, changes).theory(), "eta_c");
  };
  const double factor = GENERATE(1e-4, 1e3);
  const Settings sigmoid = {{"M", "2"}};
  CHECK_THAT(critical(sigmoid, {{"v", format_number(factor)}}) * factor * factor,
             WithinRel(critical(sigmoid, {}), 1e-5));
  const Settings homogeneous = {{"M", "2"}, {"activation", "abs(x)"}};
  CHECK_THAT(critical(homogeneous, {{"T", format_number(factor)}}),
             WithinRel(critical(homogeneous, {}), 1e-5));
}

TEST_CASE("with noise, the fixed point leaves for infinity at its known rate") {
  const auto critical = [](Settings settings) {
    settings.insert({"noise", "0.3"});
    return last_of(theory_of("critical", settings), "eta_c");
  };
  CHECK_THAT(critical({{"activation", "linear"}, {"K", "4"}}), WithinRel(0.5, 1e-6));
  // A very long erf unit lies along its teacher, and learns only near x = 0. There x has the variance 1/2
  // under the weight g′², so Q gains η² (⟨g²⟩ + noise²) for each 2η that it loses, with ⟨g²⟩ = (2/π)
  // asin(1/3).
  CHECK_THAT(critical({}), WithinRel(2 / (2 * std::asin(1.0 / 3) / std::numbers::pi + 0.09), 1e-5));
  // For tanh, ∫x g g′ = 1, ∫g² g′² = 4/15 and ∫g′² = 4/3.
  CHECK_THAT(critical({{"activation", "tanh"}}), WithinRel(2 / (4.0 / 15 + 0.09 * 4 / 3), 1e-5));
}

TEST_CASE("a unit that leaves for infinity does so at one rate, however fast its w follows") {
  const auto critical = [](const char* eta_w) {
    const Settings settings = {{"M", "2"}, {"activation", "hermite3"}, {"eta_w", eta_w}};
    return last_of(theory_of("critical", settings), "eta_c");
  };
  CHECK_THAT(critical(GENERATE("0.5", "1.5", "3")), WithinRel(critical("0.1"), 0.01));
}

TEST_CASE("the critical rate is where the rate passes 0, even that of a very slow mode") {
  const Settings settings = {{"K", "2"}, {"M", "3"}, {"activation", "silu"}, {"noise", "0.22"}};
  const double eta_c = last_of(theory_of("critical", settings), "eta_c");
  const auto rate_at = [&](double eta) {
    return last_of(online_study("stability", settings, {{"eta", format_number(eta)}}).theory(), "rate");
  };
  CHECK(rate_at(0.997 * eta_c) < 0);
  CHECK(rate_at(1.003 * eta_c) > 0);
}

TEST_CASE("a fixed point is stable up to its critical rate, though a jump to that rate would miss it") {
  const Settings settings = GENERATE(values<Settings>({
      {{"K", "2"}, {"activation", "hermite3"}, {"noise", "0.38"}},
      {{"activation", "gelu"}, {"eta_bias", "1.1"}, {"phi", "0.21"}, {"weight_decay", "0.048"}},
      {{"K", "2"}, {"scaling", "0.5"}, {"eta_bias", "0.23"}, {"phi", "0.3"}, {"noise", "0.36"}},
      {{"activation", "tanh"}, {"eta_w", "0.52"}, {"noise", "0.062"}},
  }));
  INFO(described(settings));
  const double eta_c = last_of(theory_of("critical", settings), "eta_c");
  const auto at = [&](double eta) {
    return online_study("stability", settings, {{"eta", format_number(eta)}}).theory();
  };
  const Values below = at(0.98 * eta_c);
  CHECK(last_of(below, "rate") < 0);
  CHECK(last_of(below, "unstable") == 0);
  CHECK(last_of(at(1.02 * eta_c), "unstable") == 1);
}

TEST_CASE("a student that runs away faster than exponentially has an infinite rate") {
  const auto rate_of = [](const char* activation) {
    return last_of(theory_of("stability", {{"activation", activation}, {"noise", "0.3"}, {"eta", "3"}}),
                   "rate");
  };
  CHECK(rate_of("hermite3") == infinity);
  CHECK_THAT(rate_of("relu"), WithinRel(3 * 3 / 2.0 - 3, 1e-3));  // For a long unit, Q′ = (η²/2 − η) Q.
}

TEST_CASE("a fixed point is not followed on once its unit has fallen silent") {
  const Settings settings = {{"M", "4"}, {"activation", "gelu"}, {"eta_bias", "1.8"}, {"phi", "0.68"}};
  const double eta_c = last_of(theory_of("critical", settings), "eta_c");
  const auto unstable_at = [&](double eta) {
    return last_of(online_study("stability", settings, {{"eta", format_number(eta)}}).theory(), "unstable");
  };
  CHECK(unstable_at(0.9 * eta_c) == 0);
  CHECK(unstable_at(1.1 * eta_c) == 1);
}

TEST_CASE("a fixed point that merges with another stays stable", "[.slow]") {
  // It does so at eta = 21.18.
  const Values theory = theory_of(
      "stability",
      {{"K", "2"}, {"eta", "22"}, {"scaling", "fast"}, {"eta_w", "0.34"}, {"weight_decay", "0.001"}});
  CHECK(last_of(theory, "rate") < 0);
  CHECK(last_of(theory, "eta_c") > 22);
}

TEST_CASE("a curve nears a fixed point with an error at its rate") {
  const Settings settings = GENERATE(values<Settings>({
      {{"K", "2"}, {"weight_decay", "0.01"}},
      {{"M", "2"}},
      {{"M", "3"},
       {"activation", "tanh"},
       {"scaling", "0.5"},
       {"eta_bias", "0.12"},
       {"phi", "0.26"},
       {"noise", "0.43"}},
      {{"K", "2"}, {"weight_decay", "0.03"}, {"eta_w", "0.25"}, {"scaling", "0.5"}},
      // In the rest the student's two units merge.
      {{"K", "2"}, {"activation", "silu"}, {"teacher_activation", "erf"}},
      {{"K", "2"}, {"M", "1"}, {"activation", "gelu"}, {"weight_decay", "0.1"}},
  }));
  INFO(described(settings));
  const double rate = last_of(online_study("stability", settings, {{"eta", "0.8"}}).theory(), "rate");
  PointStudy study =
      online_study("curve", settings, {{"eta", "0.8"}, {"R0", "0.6"}}, {-10 / rate, -11 / rate, -12 / rate});
  Values curve = study.theory();
  const std::span<double> R = curve.of("R");
  CHECK_THAT(std::log((R[1] - R[0]) / (R[2] - R[1])), WithinRel(1, 0.01));
}

TEST_CASE("where units have merged, quadrature gives the modes and the critical rate of closed averages") {
  const Settings settings = {
      {"K", "3"}, {"M", GENERATE(as<std::string>(), "2", "3")}, {"eta", "0.8"}, {"weight_decay", "0.6"}};
  Values closed = theory_of("stability", settings);
  Values integrated =
      online_study("stability", settings, {{"activation", "erf(x/sqrt(2)) + 1e-9*tanh(x)"}}).theory();
  for (std::size_t j = 0; j < closed.of("lambda").size(); ++j)
    CHECK_THAT(integrated.of("lambda")[j], WithinAbs(closed.of("lambda")[j], 1e-5));
  CHECK_THAT(last_of(integrated, "eta_c"), WithinRel(last_of(closed, "eta_c"), 1e-5));
}

TEST_CASE("a symmetric search finds the modes and the critical rate that a scattered one does") {
  const Settings changes = GENERATE(values<Settings>({
      {{"K", "3"}, {"noise", "0.08"}},
      {{"K", "4"}, {"eta_bias", "2.8"}, {"phi", "0.16"}, {"weight_decay", "0.027"}},
      {{"K", "2"}, {"eta_w", "0.4"}, {"scaling", "0.5"}, {"noise", "0.2"}},
      {{"K", "3"}, {"activation", "relu"}, {"weight_decay", "0.01"}},
  }));
  INFO(described(changes));
  const PointStudy study = online_study("stability", {{"eta", "0.5"}}, changes);
  const online::Setup setup = online::make_setup(study.request());
  using online::FixedPoint;
  FixedPoint symmetric(setup, FixedPoint::Start::symmetric, 1, {});
  FixedPoint scattered(setup, FixedPoint::Start::scattered, 1, {});
  REQUIRE(symmetric.find() == FixedPoint::Kind::imperfect);
  REQUIRE(scattered.find() == FixedPoint::Kind::imperfect);
  const std::vector<double> modes = symmetric.growth_at(setup.eta).modes;
  const std::vector<double> expected = scattered.growth_at(setup.eta).modes;
  REQUIRE(modes.size() == expected.size());
  REQUIRE(modes.size() > setup.K * setup.M);
  for (std::size_t j = 0; j < modes.size(); ++j) CHECK_THAT(modes[j], WithinAbs(expected[j], 1e-6));
  CHECK_THAT(symmetric.critical_rate(), WithinRel(scattered.critical_rate(), 1e-3));
}

TEST_CASE("an error lengthens relu units with trained w for ever, from either start") {
  using online::FixedPoint;
  const Settings error = GENERATE(Settings{{"noise", "0.3"}}, Settings{{"teacher_activation", "gelu"}});
  const PointStudy study =
      online_study("critical", {{"K", "2"}, {"activation", "relu"}, {"eta_w", "1"}}, error);
  const auto start = GENERATE(FixedPoint::Start::symmetric, FixedPoint::Start::scattered);
  CHECK(FixedPoint(online::make_setup(study.request()), start, 1, {}).find() == FixedPoint::Kind::drifting);
  CHECK_THAT(notes_of(study.theory()), ContainsSubstring("no fixed point here"));
}

TEST_CASE("a student that bears only a low rate has the critical rate that its curves show") {
  // The first loses the fourth moment of w there, and the others lengthen many times over.
  const Settings settings = GENERATE(
      Settings{{"activation", "silu"}, {"scaling", "fast"}, {"eta_w", "0.32"}, {"noise", "0.21"}},
      Settings{
          {"activation", "tanh"}, {"scaling", "fast"}, {"eta_w", "1.8"}, {"teacher_activation", "linear"}},
      Settings{{"activation", "gelu"},
               {"M", "3"},
               {"eta_w", "0.91"},
               {"eta_bias", "0.12"},
               {"phi", "0.52"},
               {"noise", "0.062"}});
  const double critical = last_of(theory_of("critical", settings), "eta_c");
  REQUIRE(std::isfinite(critical));
  const auto stays_short = [&](double share) {
    const Settings changes = {{"eta", format_number(share * critical)}, {"R0", "0.5"}};
    return last_of(online_study("curve", settings, changes, {1e6}).theory(), "Q") < 10;
  };
  CHECK(stays_short(0.95));
  CHECK_FALSE(stays_short(1.05));
}

TEST_CASE("a critical rate has the caveats of the points that lead to it") {
  // The units are short at a gentle rate, and lengthen without bound.
  const Values theory =
      theory_of("critical", {{"K", "2"}, {"scaling", "fast"}, {"eta_w", "0.5"}, {"noise", "0.3"}});
  CHECK_THAT(notes_of(theory), ContainsSubstring("quasi-random"));
}

TEST_CASE("a search that the fast variables end says why") {
  const Values theory =
      theory_of("critical", {{"M", "2"}, {"activation", "silu"}, {"scaling", "fast"}, {"eta_w", "0.62"}});
  CHECK(std::isnan(last_of(theory, "eta_c")));
  CHECK_THAT(notes_of(theory), ContainsSubstring("fourth moment"));
}

TEST_CASE("a fast w or an untrained bias holds relu units on a plateau, where a symmetric curve ends") {
  Settings settings = GENERATE(Settings{{"scaling", "fast"}, {"eta_w", "0.05"}, {"closure", "gaussian"}},
                               Settings{{"eta_w", "0.5"}, {"bias0", "0.5"}, {"phi", "0.5"}});
  settings.insert({{"K", "2"}, {"activation", "relu"}, {"eta", "0.3"}, {"R0", "0"}});
  const Values plateau = theory_of("plateau", settings);
  const Values curve = online_study("curve", settings, {}, {1e5}).theory();
  for (const char* column : {"eg", "Q", "R"})
    CHECK_THAT(last_of(plateau, column), WithinRel(last_of(curve, column), 1e-6));
}

TEST_CASE("a student that lengthens as a power of time has no rate") {
  const Values theory = theory_of("stability", {{"K", "3"}, {"noise", "0.08"}, {"eta", "3"}});
  CHECK(last_of(theory, "unstable") == 1);
  CHECK(std::isnan(last_of(theory, "rate")));
  CHECK_THAT(notes_of(theory), ContainsSubstring("no fixed point at this eta"));
}

}  // namespace
}  // namespace etasweep::testing
