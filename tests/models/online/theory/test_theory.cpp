#include <algorithm>
#include <numbers>

#include "models/online/engines/ensembles.hpp"
#include "models/online/theory/forces.hpp"

namespace etasweep::testing {
namespace {

std::string problems_of(const std::string& measure, const Settings& settings, Engine engine = Engine::none,
                        std::vector<NetworkArray> network = {}) {
  PointStudy study = online_study(measure, {{"eta", "1"}}, settings, {10});
  study.header.network = std::move(network);
  std::string text;
  for (const Problem& problem : online_model().check(study.request(engine))) {
    text.append(problem.key).append(": ").append(problem.message).append("\n");
  }
  return text;
}

TEST_CASE("from a random start, the theory's units are matched to the teacher's as a run's are") {
  const auto late = [](const std::string& w0, const std::string& R0) {
    return theory_of("curve", {{"eta", "1"}, {"eta_w", "1"}, {"N", "100"}, {"w0", w0}, {"R0", R0}}, {1000});
  };
  CHECK_THAT(last_of(late("-1", "0.1"), "R"), WithinAbs(-1, 1e-4));
  CHECK_THAT(last_of(late("-1", "random"), "R"), WithinAbs(1, 1e-4));
  CHECK_THAT(last_of(late("-1", "random"), "w"), WithinAbs(1, 1e-4));
}

TEST_CASE("bad input names its cause") {
  const auto expect = [](const std::string& problems, const std::string& words) {
    CHECK_THAT(problems, ContainsSubstring(words));
  };
  const auto with_arrays = [](Settings settings, std::vector<NetworkArray> network) {
    settings.insert({{"N", "100"}, {"K", "2"}});
    for (const NetworkArray& array : network) settings[array.name] = "nan";
    return problems_of("curve", settings, Engine::none, std::move(network));
  };
  expect(problems_of("curve", {{"R0", "1.001"}}), "R0: the start is indefinite");
  expect(problems_of("curve", {}), "N: N is required for a curve from a random start");
  expect(problems_of("stability", {}, Engine::reduced), "N: N is required for runs");
  expect(problems_of("curve", {{"K", "2"}, {"N", "4"}}, Engine::reduced), "N > K + M = 4");
  expect(problems_of("curve", {{"N", "1e9"}}, Engine::direct), "too large for the direct engine");
  expect(problems_of("curve", {{"N", "1e15"}}, Engine::reduced), "alpha: alpha and N");
  expect(problems_of("stability", {{"K", "2"}, {"M", "3"}, {"N", "50"}}, Engine::reduced),
         "M: K = 2 and M = 3, but the runs");
  expect(problems_of("critical", {{"noise", "0.1"}, {"N", "50"}}, Engine::reduced), "noise: noise = 0.1");
  expect(problems_of("critical", {{"teacher_activation", "relu"}, {"N", "50"}}, Engine::reduced),
         "teacher_activation differs");
  expect(problems_of("plateau", {}), "K must be at least 2");
  expect(problems_of("curve",
                     {{"R0", "0"}, {"K", "3"}, {"scaling", "fast"}, {"eta_bias", "1"}, {"closure", "exact"}}),
         "at most two fast variables");
  expect(problems_of("curve", {{"R0", "0"}, {"activation", "sign"}}),
         "activation: activation = 'sign' jumps");
  expect(problems_of("curve", {{"R0", "0"}, {"teacher_activation", "sqrt(x)"}}), "is not a finite number");
  expect(problems_of("curve", {{"R0", "0"}, {"schedule", "1/alpha"}}), "is inf at alpha = 0");
  expect(problems_of("curve", {{"R0", "0"}, {"schedule", "1 - alpha/5"}}), "is negative at alpha");
  expect(problems_of("curve", {{"K", "5000"}, {"N", "100"}}, Engine::direct), "at most 4096 units");
  expect(with_arrays({}, {{"R0", 1, 2, {0, 0}}}),
         "it is a 1x2 matrix, but K = 2 and M = 2 need a 2x2 matrix");
  expect(with_arrays({}, {{"T", 2, 2, {1, 2, 2, 1}}}), "T is indefinite");
  expect(with_arrays({}, {{"Q0", 2, 2, {1, 0.1, 0.2, 1}}}), "Q0 must be symmetric");
  expect(with_arrays({{"M", "1"}}, {{"v", 1, 0, {2}}}), "w0 is required");

  CHECK(problems_of("curve", {{"R0", "1"}}).empty());
  CHECK(problems_of("curve", {{"K", "2"}, {"N", "5"}}, Engine::direct).empty());
  CHECK(with_arrays({}, {{"v", 2, 0, {2, 1}}}).empty());
}

TEST_CASE("a combination without theory is announced, and left undefined") {
  const Settings settings = {
      {"eta", "1"}, {"R0", "0.5"}, {"scaling", "fast"}, {"eta_w", "0.1"}, {"eta_bias", "0.1"}};
  const PointStudy study = online_study("curve", settings, {{"K", "3"}}, {1});
  CHECK_THAT(online_model().notice(study.request()), ContainsSubstring("no theory"));
  CHECK(std::isnan(last_of(study.theory(), "eg")));
  CHECK(online_model().notice(online_study("curve", settings).request()).empty());
}

TEST_CASE("the mixture for tanh is within its stated error") {
  double worst = 0;
  for (int j = 0; j < 4000; ++j) {
    double sum = 0;
    for (const online::Term& term : online::form_of("tanh").value)
      sum += term.weight * std::erf(j / 200.0 / std::sqrt(2 * term.smoothing));
    worst = std::max(worst, std::abs(sum - std::tanh(j / 200.0)));
  }
  CHECK(worst < 5e-9);
}

TEST_CASE("for every pair of activations, the drift is minus the gradient of eg") {
  const char* student =
      GENERATE("erf", "relu", "linear", "tanh", "gelu", "max(x, x/4)", "max(-1, min(x, 1))");
  const char* teacher = GENERATE("erf", "relu", "linear", "tanh", "sign", "hermite3");
  CAPTURE(student, teacher);
  const PointStudy study = online_study(
      "curve", {{"K", "2"}, {"R0", "0.5"}, {"phi", "0.4"}, {"bias0", "-0.2"}, {"w0", "0.7"}, {"eta_w", "1"}},
      {{"activation", student}, {"teacher_activation", teacher}});
  const online::Setup setup = online::make_setup(study.request());
  const Fields fields = joint_fields(setup, setup.start);
  const online::Symmetry none(4);
  online::Forces forces(setup, none, {});
  forces.compute_drift(fields);
  forces.compute_pull(fields.covariance);

  const auto descent = [&](auto move) {
    online::OrderParameters above = setup.start;
    online::OrderParameters below = setup.start;
    move(above, 1e-5);
    move(below, -1e-5);
    const auto error = [&](const online::OrderParameters& state) {
      forces.set_weights(state.w);
      return forces.error(joint_fields(setup, state));
    };
    return WithinAbs((error(below) - error(above)) / 2e-5, 1e-9);
  };
  CHECK_THAT(forces.on_w[0], descent([](auto& state, double step) { state.w[0] += step; }));
  CHECK_THAT(forces.on_bias[0], descent([](auto& state, double step) { state.bias[0] += step; }));
  CHECK_THAT(forces.pull(0, 2), descent([](auto& state, double step) {  // J_0 += step B_0.
               state.Q(0, 0) += 2 * step * state.R(0, 0);
               state.R(0, 0) += step;
             }));
}

TEST_CASE("a linear unit follows its exponential, to infinity if it is unstable") {
  const auto eg = [](const char* eta, double alpha) {
    return last_of(theory_of("curve", {{"activation", "linear"}, {"R0", "0"}, {"eta", eta}}, {alpha}), "eg");
  };
  CHECK_THAT(eg("0.5", 4), WithinRel(std::exp(-3), 1e-10));
  CHECK_THAT(eg("3", 50), WithinRel(std::exp(150), 1e-9));
  CHECK(eg("3", 1000) == infinity);
}

TEST_CASE("the tail of a curve decays at the rate of the linearised theory") {
  const Settings settings =
      GENERATE(Settings{{"activation", "relu"}, {"K", "2"}, {"eta", "0.6"}},
               Settings{{"activation", "relu"}, {"K", "2"}, {"eta", "0.6"}, {"eta_w", "0.3"}},
               Settings{{"activation", "linear"}, {"K", "2"}, {"eta", "0.8"}},
               Settings{{"activation", "tanh"}, {"eta", "1"}},
               Settings{{"eta", "2.8"}, {"eta_bias", "1"}, {"phi", "0.5"}, {"scaling", "fast"}});
  INFO(described(settings));
  std::vector<double> times(300);
  std::iota(times.begin(), times.end(), 0);
  PointStudy study = online_study("curve", settings, {{"R0", "0.8"}}, times);
  if (settings.contains("K")) study.header.network = {{"R0", 2, 2, {0.8, 0.3, -0.3, 0.7}}};
  Values curve = study.theory();
  const std::span<double> eg = curve.of("eg");
  const auto late = std::find_if(eg.begin(), eg.end(), [](double value) { return value < 1e-9; });
  REQUIRE(late != eg.end());
  // Students with a zero mode end at an equivalent teacher, whose rate differs a little.
  const double allowed = settings.contains("eta_w") ? 0.1 : 0.01;
  CHECK_THAT(std::log(late[0] / late[-1]),
             WithinRel(last_of(theory_of("stability", settings), "rate"), allowed));
}

TEST_CASE("known critical rates") {
  const auto critical = [](const Settings& settings) {
    return last_of(theory_of("critical", settings), "eta_c");
  };
  CHECK_THAT(critical({}), WithinRel(std::numbers::pi * std::sqrt(5.0 / 3), 1e-13));
  CHECK_THAT(critical({{"activation", "relu"}, {"v", "2"}}), WithinRel(0.5, 1e-13));
  CHECK_THAT(critical({{"activation", "linear"}, {"K", "3"}, {"eta_w", "1"}}), WithinRel(2.0 / 3, 1e-13));
  CHECK(critical({{"scaling", "fast"}, {"eta_w", "3.333"}}) > 0);
  CHECK(critical({{"scaling", "fast"}, {"eta_w", "3.334"}}) == 0);
  CHECK(
      critical(
          {{"scaling", "fast"}, {"eta_w", "1"}, {"activation", "linear"}, {"K", "2"}, {"eta_bias", "0.1"}}) ==
      0);
}

TEST_CASE("a long unit with slow tails has the critical rate of its slope's integrals") {
  // As T grows, 2⟨g′²⟩/⟨g′⁴⟩ becomes 2∫g′²/∫g′⁴.
  const auto critical = [](const char* activation) {
    return last_of(theory_of("critical", {{"activation", activation}, {"T", "1e8"}}), "eta_c");
  };
  CHECK_THAT(critical("x/sqrt(1 + x^2)"), WithinRel(2 * (3.0 / 8) / (63.0 / 256), 1e-6));
  CHECK_THAT(critical("x/(1 + abs(x))"), WithinRel(2 * 7.0 / 3, 1e-6));
}

TEST_CASE("units that coincide part as a power of time, and so have the rate 0") {
  PointStudy study = online_study("stability", {{"K", "2"}, {"eta", "0.3"}});
  study.header.network = {{"T", 2, 2, {1, 1, 1, 1}}};
  const Values theory = study.theory();
  CHECK(last_of(theory, "rate") == 0);
  CHECK(last_of(theory, "unstable") == 0);
  CHECK_THAT(notes_of(theory), ContainsSubstring("Units coincide"));

  // Two that cancel can move together as far as they like.
  study = online_study("stability", {{"K", "3"}, {"eta", "0.3"}});
  study.header.network = {{"T", 3, 3, {1, 0, 0, 0, 1, -1, 0, -1, 1}}};
  CHECK(last_of(study.theory(), "rate") < -1e-3);
}

TEST_CASE("a formula's features count wherever they lie") {
  const auto critical = [](const char* activation, const char* phi) {
    return last_of(theory_of("critical", {{"activation", activation}, {"phi", phi}}), "eta_c");
  };
  CHECK_THAT(critical("tanh(x - 31)", "31"), WithinRel(critical("tanh", "0"), 1e-6));

  // A kink beyond the table is not known, so quadrature is coarse there, and says so.
  const auto start = [](const char* activation, double T) {
    const std::string length = format_number(T);
    return theory_of("curve",
                     {{"activation", activation},
                      {"T", length},
                      {"Q0", length},
                      {"R0", format_number(T / 2)},
                      {"eta", "0.5"}},
                     {0});
  };
  const Values far = start("min(max(x, 0), 40)", 900);
  CHECK_THAT(last_of(far, "eg"), WithinRel(100 * last_of(start("min(max(x, 0), 4)", 9), "eg"), 2e-3));
  CHECK_THAT(notes_of(far), ContainsSubstring("three digits"));
}

TEST_CASE("an oscillating teacher's output is all noise to a student that is orthogonal to it") {
  // A linear student has Q′ = η² (Q + ⟨τ²⟩) − 2ηQ, and ⟨cos² y⟩ is 1/2 for a long teacher.
  const Values curve = theory_of(
      "curve",
      {{"activation", "linear"}, {"teacher_activation", "cos(x)"}, {"T", "36"}, {"R0", "0"}, {"eta", "0.5"}},
      {2});
  CHECK_THAT(last_of(curve, "Q"), WithinRel(1.0 / 6 + 5.0 / 6 * std::exp(-1.5), 1e-8));
}

TEST_CASE("units that oscillate quickly diffuse as if their error were noise") {
  // ⟨δ²⟩ = 25 (⟨cos² sin²⟩ + 3 ⟨cos²⟩⟨sin²⟩), and the drift is below 1e-9.
  const Values curve =
      theory_of("curve", {{"K", "2"}, {"activation", "sin(5*x)"}, {"R0", "0"}, {"eta", "0.2"}}, {0.1});
  CHECK_THAT(last_of(curve, "Q"), WithinAbs(1 + 0.1 * 0.04 * 25 * 7 / 8, 1e-7));
}

TEST_CASE("a small teacher with a large rate gives the curve of an ordinary one") {
  const Settings settings =
      GENERATE(Settings{{"activation", "relu"}}, Settings{{"phi", "0.4"}, {"scaling", "0.5"}});
  const auto overlap = [&](double v) {
    const Settings scaled = {{"v", format_number(v)},
                             {"eta", format_number(0.5 / (v * v))},
                             {"eta_bias", format_number(0.3 / (v * v))},
                             {"R0", "0.8"}};
    return last_of(online_study("curve", settings, scaled, {2}).theory(), "R");
  };
  CHECK_THAT(overlap(1e-5), WithinRel(overlap(1), 1e-8));
}

TEST_CASE("zero modes are listed, but do not count as the slowest") {
  Values relu =
      theory_of("stability", {{"activation", "relu"}, {"K", "2"}, {"eta", "0.5"}, {"eta_w", "0.1"}});
  const std::span<double> modes = relu.of("lambda");
  REQUIRE(modes.size() == 9);
  CHECK(std::count(modes.begin(), modes.end(), 0.0) == 2);
  CHECK(std::is_sorted(modes.rbegin(), modes.rend()));
  CHECK(relu.of("lambda_par")[0] == modes[2]);
  CHECK(relu.of("rate")[0] < 0);
}

TEST_CASE("the plateaus of three units") {
  const auto plateau = [](const Settings& changes) {
    return online_study("plateau", {{"K", "3"}, {"eta", "0.5"}}, changes);
  };
  // Saad and Solla's K/6 − K² asin(1/2K)/π.
  const double vanishing_rate = 0.5 - 9 * std::asin(1.0 / 6) / std::numbers::pi;
  CHECK_THAT(last_of(plateau({{"eta", "1e-7"}}).theory(), "eg"), WithinAbs(vanishing_rate, 1e-8));
  CHECK_THAT(last_of(plateau({}).theory(), "eg"), WithinAbs(0.0321, 5e-5));

  // Units that start equal stay equal, on the other plateau, for ever.
  Values equal_units = plateau({{"Q0", "0"}, {"R0", "0"}}).theory();
  CHECK(equal_units.of("eg")[0] > 0.0325);
  CHECK(equal_units.of("escape_time")[0] == infinity);

  Values small = plateau({{"N", "1e12"}}).theory();
  const double delay = last_of(plateau({{"N", "1e14"}}).theory(), "escape_time") - small.of("escape_time")[0];
  CHECK_THAT(std::log(10) / delay, WithinRel(small.of("escape_rate")[0], 0.01));
  CHECK(last_of(plateau({{"N", "1e12"}, {"alpha_max", "100"}}).theory(), "escape_time") == infinity);
}

TEST_CASE("a large slow rate, a small fast one and the intermediate scaling have one limit") {
  const Settings trained = GENERATE(Settings{{"eta_w", "1"}}, Settings{{"eta_bias", "1"}, {"phi", "0.5"}});
  const auto eg = [&](const char* scaling, const char* rate) {
    Settings changes = {
        {"scaling", scaling}, {"K", "2"}, {"eta", "1"}, {"R0", "0.8"}, {"closure", "gaussian"}};
    changes[trained.begin()->first] = rate;
    return last_of(online_study("curve", trained, changes, {5}).theory(), "eg");
  };
  CHECK_THAT(eg("slow", "1e9"), WithinRel(eg("0.5", "1"), 1e-7));
  CHECK_THAT(eg("fast", "1e-9"), WithinRel(eg("0.5", "1"), 1e-7));
}

TEST_CASE("fast biases keep a branch that is ill-conditioned") {
  // Small w need large biases to make up the teacher's offset.
  const auto eg = [](const char* scaling, const char* rate) {
    const Settings settings = {
        {"activation", "linear"}, {"K", "4"}, {"N", "100"}, {"eta", "0.3"}, {"phi", "0.13"}};
    return last_of(
        online_study("curve", settings, {{"scaling", scaling}, {"eta_w", rate}, {"eta_bias", rate}}, {20})
            .theory(),
        "eg");
  };
  CHECK_THAT(eg("0.5", "1"), WithinRel(eg("slow", "1e12"), 1e-4));
}

TEST_CASE("fast biases that have come to rest stay there") {
  const Settings settings = {{"K", "2"},      {"N", "100"},   {"activation", "relu"}, {"scaling", "fast"},
                             {"eta", "0.53"}, {"R0", "0.21"}, {"eta_bias", "0.39"},   {"phi", "0.72"}};
  std::vector<double> times;
  for (int step = 0; step <= 20; ++step) times.push_back(8 * step);
  Values curve = theory_of("curve", settings, times);
  CHECK_THAT(curve.of("eg")[20], WithinRel(curve.of("eg")[19], 1e-5));
}

TEST_CASE("quadrature gives the closed averages of erf, for short units and long ones") {
  // The teacher differs from erf by 10⁻¹¹, which is enough to be taken for another function.
  const char* Q0 = GENERATE("0.3", "6");
  const auto length = [&](const char* teacher) {
    const Settings settings = {{"K", "3"},    {"M", "2"}, {"eta", "1"},
                               {"R0", "0.4"}, {"Q0", Q0}, {"phi", "0.4"}};
    return last_of(online_study("curve", settings, {{"teacher_activation", teacher}}, {3}).theory(), "Q");
  };
  CHECK_THAT(length("(1 + 1e-11)*erf(x/sqrt(2))"), WithinRel(length("erf"), 1e-8));
}

TEST_CASE("long tanh units have the same averages with a vanishing bias as without") {
  // Without biases they take the mixture of erfs, and with them the series as far as that goes.
  const auto [Q0, R0] = GENERATE(std::pair("20", "2"), std::pair("20", "4.4"), std::pair("400", "5"));
  const Settings settings = {{"activation", "tanh"}, {"K", "3"}, {"eta", "2"}, {"Q0", Q0}, {"R0", R0}};
  const auto length = [&](const char* phi) {
    return last_of(online_study("curve", settings, {{"phi", phi}}, {0.01}).theory(), "Q");
  };
  CHECK_THAT(length("1e-12"), WithinAbs(length("0"), 1e-9));
}

TEST_CASE("the fast weights of a large linear committee have the variance of least mean squares") {
  // With orthonormal units, the residual is independent of the student's fields and has the variance K(1 −
  // R²).
  const Settings settings = {{"activation", "linear"}, {"K", "18"},       {"R0", "0.6"},
                             {"eta", "0.01"},          {"eta_w", "0.02"}, {"scaling", "fast"}};
  Values start = theory_of("curve", settings, {0});
  CHECK_THAT(start.of("w")[0], WithinRel(0.6, 1e-12));
  CHECK_THAT(start.of("w_var")[0], WithinRel(0.02 * 18 * (1 - 0.36) / (2 - 0.02 * (18 + 2)), 1e-11));
}

TEST_CASE("theory ends where a moment does") {
  const Settings heavy = {{"eta", "1"}, {"R0", "0.3"}, {"scaling", "fast"}, {"eta_w", "3.2"}};
  CHECK(std::isnan(last_of(theory_of("curve", heavy, {0}), "eg")));
  CHECK(std::isfinite(last_of(online_study("curve", heavy, {{"closure", "gaussian"}}, {0}).theory(), "eg")));
}

TEST_CASE("a curve stays at the teacher for ever, and keeps all overlaps on request") {
  CHECK(last_of(theory_of("curve", {{"eta", "9"}, {"R0", "1"}}, {1e4}), "eg") == 0);
  PointStudy study = online_study("curve", {{"K", "2"}, {"M", "3"}, {"eta", "1"}, {"N", "100"}}, {}, {0, 1});
  study.header.keep = {"overlaps"};
  Values values = study.theory();
  REQUIRE(values.of("R_full").size() == 12);
  CHECK_THAT(values.of("R_full")[4], WithinRel(0.1, 1e-15));
  CHECK(values.of("R_full")[6] == values.of("R")[1]);
  CHECK(last_of(theory_of("curve", {{"K", "2"}, {"eta", "1"}, {"R0", "0.1"}}, {1e30}), "eg") < 1e-13);
}

TEST_CASE("a curve from a symmetric start stays on its plateau") {
  const Settings settings = {{"K", "3"}, {"eta", "0.5"}, {"R0", "0"}, {"Q0", GENERATE("0", "1")}};
  CHECK_THAT(last_of(theory_of("curve", settings, {1e6}), "eg"),
             WithinRel(last_of(theory_of("plateau", settings), "eg"), 1e-8));
}

TEST_CASE("with a spare relu unit the error stays down", "[.slow]") {
  Values curve = theory_of(
      "curve", {{"K", "3"}, {"M", "2"}, {"activation", "relu"}, {"eta", "0.5"}, {"N", "100"}}, {1e6});
  CHECK(curve.of("eg")[0] < 1e-10);
}

TEST_CASE("every measure's theory heeds a request to stop") {
  const PointStudy study = online_study(GENERATE("curve", "stability", "critical", "plateau"),
                                        {{"K", "2"}, {"eta", "1"}, {"N", "100"}}, {}, {1});
  Values values(study.header.theory_layout(study.point), 1);
  const std::atomic<bool> stop = true;
  CHECK_THROWS_AS(online_model().theory(study.request(), values, StopToken(stop)), Stopped);
}

}  // namespace
}  // namespace etasweep::testing
