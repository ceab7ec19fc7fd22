// The equilibrium of the fast variables along a curve, where it is hard to follow or comes to an end.
#include "models/online/engines/ensembles.hpp"

namespace etasweep::testing {
namespace {

PointStudy curve_of(const Settings& settings, std::vector<double> times) {
  return online_study("curve", {{"scaling", "0.5"}, {"activation", "relu"}}, settings, std::move(times));
}

TEST_CASE("a small w follows its overlaps beside a large bias") {
  // The unit stays on its straight part, so w is the slope of a linear regression. SciPy has solved the
  // equations of that.
  Values curve = curve_of({{"M", "4"},
                           {"eta", "0.16"},
                           {"eta_w", "0.34"},
                           {"eta_bias", "0.12"},
                           {"phi", "0.46"},
                           {"R0", "0.01"}},
                          {2, 4})
                     .theory();
  CHECK_THAT(curve.of("R")[0], WithinRel(0.0119964776, 1e-6));
  CHECK_THAT(curve.of("R")[1], WithinRel(0.0155865989, 1e-6));
}

TEST_CASE("a very large bias has not drifted off if its unit still rises") {
  const Values curve = curve_of({{"activation", "linear"},
                                 {"eta", "1"},
                                 {"eta_bias", "1"},
                                 {"phi", "0.7"},
                                 {"w0", "0.001"},
                                 {"R0", "0.5"}},
                                {0})
                           .theory();
  CHECK_THAT(last_of(curve, "bias"), WithinRel(0.7 / 0.001, 1e-9));
}

TEST_CASE("a curve has a value anywhere within a step that moves the fast variables far") {
  const Values curve = curve_of({{"K", "3"},
                                 {"eta", "0.46"},
                                 {"eta_w", "1.1"},
                                 {"eta_bias", "1.2"},
                                 {"phi", "0.15"},
                                 {"noise", "0.092"},
                                 {"R0", "0.19"}},
                                {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7})
                           .theory();
  CHECK(std::isfinite(last_of(curve, "eg")));
  CHECK(curve.notes().empty());
}

TEST_CASE("beyond a fold, a curve is the limit of slow variables with ever higher rates") {
  const auto curve_with = [](const Settings& rates) {
    const Settings settings = {{"K", "2"}, {"eta", "1.2"}, {"w0", "0.7"}, {"phi", "0.5"}};
    PointStudy study = online_study("curve", settings, rates, {1, 2, 8});
    study.header.network = {{"Q0", 2, 2, {0.5, 0.1, 0.1, 0.8}}, {"R0", 2, 2, {0.1, 0, 0, 0.05}}};
    return study.theory();
  };
  Values fast = curve_with({{"scaling", "0.5"}, {"eta_w", "0.3"}, {"eta_bias", "0.5"}});
  Values slow = curve_with({{"eta_w", "3e8"}, {"eta_bias", "5e8"}});
  CHECK_THAT(notes_of(fast), ContainsSubstring("fall into another"));
  for (const std::size_t time : {0, 1, 2})
    CHECK_THAT(fast.of("eg")[time], WithinRel(slow.of("eg")[time], 1e-3));
}

TEST_CASE("a bias that loses its equilibrium on the way drifts off") {
  const Values curve =
      curve_of(
          {{"activation", "silu"}, {"eta", "2.9"}, {"eta_bias", "0.79"}, {"phi", "0.15"}, {"R0", "0.01"}},
          {25})
          .theory();
  CHECK(last_of(curve, "bias") == -infinity);
  const Values silent = theory_of(
      "curve", {{"activation", "silu"}, {"eta", "1"}, {"phi", "0.15"}, {"R0", "0"}, {"w0", "0"}}, {0});
  CHECK_THAT(last_of(curve, "eg"), WithinRel(last_of(silent, "eg"), 1e-9));
}

TEST_CASE("units that fast biases leave alike do not part by rounding") {
  const Settings settings = {{"K", "2"},      {"activation", "silu"}, {"teacher_activation", "tanh"},
                             {"eta", "0.56"}, {"phi", "0.23"},        {"R0", "0.1"}};
  const Values fast =
      online_study("curve", settings, {{"scaling", "0.5"}, {"eta_bias", "1.6"}}, {2000}).theory();
  const Values slow = online_study("curve", settings, {{"eta_bias", "1.6e6"}}, {2000}).theory();
  CHECK_THAT(last_of(fast, "eg"), WithinRel(last_of(slow, "eg"), 1e-4));
}

TEST_CASE("units whose biases have drifted off do not specialise as they decay") {
  const Values plateau = theory_of("plateau", {{"K", "2"},
                                               {"N", "100"},
                                               {"activation", "gelu"},
                                               {"scaling", "fast"},
                                               {"eta", "0.97"},
                                               {"eta_bias", "3"},
                                               {"phi", "0.16"},
                                               {"weight_decay", "0.003"}});
  CHECK(last_of(plateau, "escape_time") == infinity);
}

TEST_CASE("a fixed point with fast biases is followed as far as it is stable") {
  const Values theory = theory_of("stability", {{"K", "2"},
                                                {"M", "1"},
                                                {"activation", "relu"},
                                                {"scaling", "0.5"},
                                                {"eta", "1.9"},
                                                {"eta_bias", "1.2"},
                                                {"phi", "0.8"},
                                                {"noise", "0.31"}});
  CHECK(last_of(theory, "rate") < 0);
  CHECK(last_of(theory, "eta_c") > 1.9);
}

}  // namespace
}  // namespace etasweep::testing
