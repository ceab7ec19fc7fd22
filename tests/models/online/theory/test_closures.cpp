// The exact laws of the fast variables. The expected values are from an independent implementation in NumPy,
// with its own uncertainty as the tolerance.
#include "models/online/engines/ensembles.hpp"

namespace etasweep::testing {
namespace {

Values fast_curve(const Settings& changes, std::vector<double> times) {
  return online_study("curve", {{"eta", "1"}, {"scaling", "fast"}, {"phi", "1"}, {"R0", "0.1"}}, changes,
                      std::move(times))
      .theory();
}

void check_state(Values& values, std::size_t time, const std::array<double, 3>& eg_Q_R, double tolerance) {
  CAPTURE(time);
  CHECK_THAT(values.of("eg")[time], WithinAbs(eg_Q_R[0], tolerance));
  CHECK_THAT(values.of("Q")[time], WithinAbs(eg_Q_R[1], tolerance));
  CHECK_THAT(values.of("R")[time], WithinAbs(eg_Q_R[2], tolerance));
}

TEST_CASE("one fast bias has its exact law") {
  Values mild = fast_curve({{"eta_bias", "1"}}, {0, 2, 10});
  CHECK_THAT(mild.of("bias")[0], WithinAbs(1.959795, 2e-5));
  CHECK_THAT(mild.of("bias_var")[0], WithinAbs(0.388537, 2e-5));
  check_state(mild, 0, {0.19654849, 1, 0.1}, 1e-6);
  check_state(mild, 1, {0.160870, 0.935737, 0.325431}, 2e-6);
  check_state(mild, 2, {0.0178699, 0.967275, 0.929936}, 2e-6);
  CHECK(mild.notes().empty());

  Values strong = fast_curve({{"eta_bias", "3"}}, {2, 10});
  check_state(strong, 0, {0.21582, 1.02045, 0.18510}, 2e-5);
  check_state(strong, 1, {0.14096, 1.33834, 0.77438}, 2e-5);
  Values noisy = fast_curve({{"eta_bias", "2"}, {"phi", "0.5"}, {"noise", "0.3"}}, {2});
  check_state(noisy, 0, {0.27836, 1.12851, 0.41345}, 2e-5);
}

TEST_CASE("two fast biases have their exact law", "[.slow]") {
  Values pair = fast_curve({{"K", "2"}, {"eta", "0.8"}, {"eta_bias", "1.5"}, {"R0", "0.7"}}, {2, 6});
  check_state(pair, 0, {0.16102, 1.10387, 0.81528}, 4e-5);
  check_state(pair, 1, {0.0795, 1.2006, 0.9334}, 1e-4);
}

TEST_CASE("near the teacher, the exact law of two fast variables is the Gaussian one") {
  const Settings trained = GENERATE(Settings{{"K", "2"}}, Settings{{"eta_w", "0.2"}});
  const auto error = [&](const char* closure) {
    Settings settings = {{"eta_bias", "0.2"}, {"R0", "0.999"}, {"closure", closure}};
    settings.insert(trained.begin(), trained.end());
    return last_of(fast_curve(settings, {0}), "eg");
  };
  CHECK_THAT(error("exact"), WithinRel(error("gaussian"), 1e-3));
}

TEST_CASE("a narrow law of two fast variables is that of the Gaussian closure") {
  const Settings trained =
      GENERATE(Settings{{"K", "2"}, {"eta_bias", "0.03"}}, Settings{{"eta_w", "0.01"}, {"eta_bias", "0.01"}},
               Settings{{"eta_w", "0.1"}, {"eta_bias", "0.03"}, {"M", "2"}, {"phi", "0.5"}, {"R0", "0.5"}});
  const auto curve = [&](const char* closure) {
    Settings settings = trained;
    settings.insert({{"phi", "1.5"}, {"R0", "0.9"}, {"closure", closure}});
    return fast_curve(settings, {1});
  };
  const Values exact = curve("exact");
  const Values gaussian = curve("gaussian");
  CHECK(exact.notes().empty());
  for (const char* name : {"eg", "bias", "bias_var"})
    CHECK_THAT(last_of(exact, name), WithinRel(last_of(gaussian, name), 1e-3));
}

TEST_CASE("a unit with fast w stays in the well in which runs learn") {
  // Runs at N = 50,000 have R = 0.7509(2).
  const Values curve = fast_curve(
      {{"M", "2"}, {"eta", "0.69"}, {"eta_w", "0.084"}, {"eta_bias", "0.4"}, {"phi", "0.65"}, {"R0", "0.42"}},
      {5.8});
  CHECK_THAT(last_of(curve, "R"), WithinAbs(0.7509, 3e-3));
  CHECK_THAT(notes_of(curve), ContainsSubstring("barrier"));
}

TEST_CASE("a unit with fast w that dies leaves the teacher's output as the error") {
  const Settings teacher = {{"activation", "gelu"}, {"phi", "0.6"}};
  Settings settings = {{"eta_w", "0.13"}, {"eta_bias", "1.6"}, {"R0", "0.3"}};
  settings.insert(teacher.begin(), teacher.end());
  const Values dead = fast_curve(settings, {2});
  Settings silent = {{"w0", "0"}};
  silent.insert(teacher.begin(), teacher.end());
  CHECK_THAT(last_of(dead, "eg"), WithinRel(last_of(fast_curve(silent, {0}), "eg"), 1e-4));
  CHECK(last_of(dead, "bias") == -infinity);
  CHECK(std::isnan(last_of(dead, "w")));
}

TEST_CASE("a bias and its w, far from the teacher, follow the runs") {
  const PointStudy study =
      online_study("curve", {{"eta", "0.6"}, {"scaling", "fast"}, {"phi", "0.3"}, {"R0", "0.8"}},
                   {{"eta_w", "0.2"}, {"eta_bias", "0.2"}, {"N", "20000"}}, {1});
  const Values theory = study.theory();
  CHECK(theory.notes().empty());
  check_agreement(mean_over_runs(study, "R", 64), {last_of(theory, "R")});
}

TEST_CASE("a bias that drifts off gives the limit of a saturated unit") {
  const Settings law = GENERATE(Settings{}, Settings{{"closure", "gaussian"}}, Settings{{"scaling", "0.5"}});
  Settings settings = {{"eta_bias", "1"}, {"w0", "0.5"}, {"R0", "-0.3"}};
  settings.insert(law.begin(), law.end());
  Values drifted = fast_curve(settings, {2});
  check_state(drifted, 0, {0.111654, 1, -0.3}, 1e-6);
  CHECK(drifted.of("bias")[0] == infinity);
  CHECK(drifted.of("bias_var")[0] == (law.contains("scaling") ? 0 : infinity));
  CHECK_THAT(notes_of(drifted), ContainsSubstring("drifts off"));
}

TEST_CASE("biases that all drift off leave a dead student, whose error is the teacher's output") {
  const Settings teacher = {{"M", "2"}, {"activation", "silu"}, {"phi", "0.18"}};
  Settings settings = {{"K", "3"}, {"eta", "0.37"}, {"eta_bias", "1.4"}, {"R0", "0.03"}};
  settings.insert(teacher.begin(), teacher.end());
  const Values dead = fast_curve(settings, {2});
  const Values silent =
      online_study("curve", teacher, {{"eta", "0"}, {"w0", "0"}, {"R0", "0"}}, {0}).theory();
  CHECK_THAT(last_of(dead, "eg"), WithinRel(last_of(silent, "eg"), 1e-9));
  CHECK(last_of(dead, "bias") == -infinity);
}

TEST_CASE("the exact law of a bias is the same on any scale") {
  const double scale = GENERATE(0.01, 10.0);
  const auto straight = [](double length) {
    const double T = length * length;
    const Settings settings = {{"activation", "relu"},
                               {"eta", "0.5"},
                               {"eta_bias", "0.4"},
                               {"T", format_number(T)},
                               {"Q0", format_number(T)},
                               {"R0", format_number(0.8 * T)},
                               {"phi", format_number(0.4 * length)},
                               {"noise", format_number(0.2 * length)}};
    return last_of(fast_curve(settings, {4}), "R") / T;
  };
  CHECK_THAT(straight(scale), WithinRel(straight(1), 1e-5));
}

TEST_CASE("a steep unit's bias has the law of a gentle one's") {
  const Values steep = fast_curve({{"activation", "tanh(10*x)"},
                                   {"eta", "0.005"},
                                   {"eta_bias", "0.004"},
                                   {"T", "0.01"},
                                   {"Q0", "0.01"},
                                   {"R0", "0.008"},
                                   {"phi", "0.04"}},
                                  {4});
  const Values gentle = fast_curve(
      {{"activation", "tanh"}, {"eta", "0.5"}, {"eta_bias", "0.4"}, {"R0", "0.8"}, {"phi", "0.4"}}, {4});
  CHECK_THAT(last_of(steep, "eg"), WithinAbs(last_of(gentle, "eg"), 1e-5));
}

TEST_CASE("the fourth moment of one fast w is lost at a rate that no teacher changes") {
  const std::string teachers = GENERATE("1", "4");
  const auto note_at = [&](const char* eta_w) {
    return notes_of(
        fast_curve({{"activation", "hermite2"}, {"M", teachers}, {"phi", "0"}, {"eta_w", eta_w}}, {0}));
  };
  CHECK_THAT(note_at("0.0415"), !ContainsSubstring("fourth moment"));
  CHECK_THAT(note_at("0.0425"), ContainsSubstring("fourth moment"));
}

TEST_CASE("among several wells, theory stays in one and says that runs do not self-average", "[.slow]") {
  const Values far = fast_curve({{"K", "2"}, {"eta", "0.8"}, {"eta_bias", "0.5"}}, {2});
  CHECK_THAT(last_of(far, "eg"), WithinAbs(0.220, 5e-4));
  CHECK_THAT(notes_of(far), ContainsSubstring("do not self-average"));
}

TEST_CASE("the exact moments of two fast weights", "[.slow]") {
  Values pair = fast_curve({{"K", "2"}, {"eta_w", "0.5"}, {"phi", "0"}, {"R0", "0.3"}}, {10});
  CHECK_THAT(pair.of("eg")[0], WithinAbs(0.028079, 1e-6));
  CHECK_THAT(pair.of("Q")[0], WithinAbs(1.05851, 1e-5));
}

TEST_CASE("four fast weights have the error of long ensembles") {
  // Runs at N = 5000 and 20000, averaged over a unit of α, extrapolate to 0.08160(2).
  const Values four = fast_curve({{"K", "4"}, {"eta_w", "0.3"}, {"phi", "0"}, {"R0", "0.3"}}, {10});
  CHECK_THAT(last_of(four, "eg"), WithinAbs(0.08160, 1e-4));  // The stated accuracy of Sobol points.
}

TEST_CASE("quasi-random points see the rare large fields of unbounded units") {
  // Nested quadrature takes the same teacher without its unit of weight 0.
  const auto length = [](std::uint64_t teachers) {
    PointStudy study = online_study(
        "curve", {{"K", "2"}, {"eta", "0.7"}, {"eta_w", "0.11"}, {"scaling", "fast"}, {"R0", "0.3"}},
        {{"M", std::to_string(teachers)}, {"w0", "1"}, {"activation", "linear"}}, {1.5});
    study.header.network = {{"v", teachers, 0, {1, 1}}};
    study.header.network[0].values.resize(teachers);
    return last_of(study.theory(), "Q");
  };
  CHECK_THAT(length(3), WithinRel(length(2), 1e-4));
}

TEST_CASE("the biases of linear units stay alike while their w change") {
  Values curve = fast_curve({{"K", "3"},
                             {"activation", "linear"},
                             {"scaling", "0.5"},
                             {"eta", "0.15"},
                             {"eta_w", "0.19"},
                             {"eta_bias", "0.4"},
                             {"phi", "0.13"},
                             {"noise", "0.26"}},
                            {5, 20, 300});
  for (const std::size_t time : {0, 1, 2})
    CHECK_THAT(curve.of("w")[time] * curve.of("bias")[time], WithinAbs(0.13, 1e-4));
}

TEST_CASE("a curve goes on after one of its biases has drifted off") {
  // Runs at N = 10⁵ have eg = 0.080(1).
  const Values curve = fast_curve({{"K", "2"},
                                   {"activation", "relu"},
                                   {"eta", "0.79"},
                                   {"eta_bias", "0.13"},
                                   {"phi", "0.6"},
                                   {"R0", "0.03"}},
                                  {5, 10, 15, 20, 40, 50});
  CHECK_THAT(last_of(curve, "eg"), WithinAbs(0.080, 2e-3));
  CHECK_THAT(notes_of(curve), !ContainsSubstring("folds"));
}

TEST_CASE("a bias that lingers at a saturated unit is noted") {
  const Values curve =
      fast_curve({{"K", "2"}, {"activation", "log(1 + exp(x))"}, {"eta_bias", "1.6"}, {"phi", "0.35"}}, {0});
  CHECK_THAT(notes_of(curve), ContainsSubstring("lingers"));
}

TEST_CASE("wells that the grid cannot connect are weighed from the start", "[.slow]") {
  // Runs at N = 10⁵ have eg = 0.424(3).
  const Values curve = fast_curve({{"K", "2"},
                                   {"activation", "tanh"},
                                   {"eta", "0.98"},
                                   {"eta_bias", "0.58"},
                                   {"phi", "0.32"},
                                   {"weight_decay", "0.052"},
                                   {"R0", "0.15"}},
                                  {0.5});
  CHECK_THAT(last_of(curve, "eg"), WithinAbs(0.424, 0.01));
}

TEST_CASE("nested quadrature follows a single unit of any length") {
  // Runs at N = 200,000 have Q = 399.93008(6).
  const Values curve = fast_curve({{"M", "3"},
                                   {"eta", "0.5"},
                                   {"eta_w", "1.5"},
                                   {"noise", "0.42"},
                                   {"phi", "0"},
                                   {"Q0", "400"},
                                   {"R0", "4"}},
                                  {5});
  CHECK_THAT(last_of(curve, "Q"), WithinAbs(399.93008, 2e-4));
  CHECK(curve.notes().empty());
}

TEST_CASE("units too long for nested quadrature take quasi-random points") {
  // Runs at N = 200,000 have Q = 200.338(1).
  const Values curve = fast_curve(
      {{"K", "2"}, {"eta", "0.5"}, {"eta_w", "0.95"}, {"phi", "0"}, {"Q0", "200"}, {"R0", "4"}}, {5});
  CHECK_THAT(last_of(curve, "Q"), WithinAbs(200.338, 0.01));
  CHECK_THAT(notes_of(curve), ContainsSubstring("quasi-random"));
}

TEST_CASE("quasi-random points give the moments that nested quadrature gives") {
  // A teacher unit without weight changes nothing but the number of fields.
  const auto growth = [](const char* closure, std::uint64_t teachers) {
    PointStudy study = online_study(
        "curve", {{"K", "2"}, {"eta", "1"}, {"eta_w", "0.9"}, {"scaling", "fast"}, {"R0", "0.3"}},
        {{"M", std::to_string(teachers)}, {"w0", "1"}, {"closure", closure}}, {0.1});
    study.header.network = {{"v", teachers, 0, {1, 1}}};
    study.header.network[0].values.resize(teachers);
    return last_of(study.theory(), "Q") - 1;
  };
  const double nested = growth("exact", 2);
  CHECK_THAT(growth("exact", 3), WithinAbs(nested, 1e-4));  // The stated accuracy,
  CHECK(std::abs(growth("gaussian", 2) - nested) > 4e-4);   // which the Gaussian closure is far from.
}

}  // namespace
}  // namespace etasweep::testing
