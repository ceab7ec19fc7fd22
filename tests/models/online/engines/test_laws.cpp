// The laws that ensembles must follow. Each comparison raises a false alarm with probability about 10⁻⁶.
#include <algorithm>
#include <numbers>

#include "ensembles.hpp"
#include "models/online/engines/coordinates.hpp"
#include "models/online/matching.hpp"

namespace etasweep::testing {
namespace {

/// Kolmogorov and Smirnov's two-sample distance, over the distance that has probability 10⁻⁶.
double distance_ratio(Sample a, Sample b) {
  std::sort(a.data(), a.data() + a.size());
  std::sort(b.data(), b.data() + b.size());
  const auto n = static_cast<double>(a.size());
  const auto m = static_cast<double>(b.size());
  double distance = 0;
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const double at = std::min(a[i], b[j]);
    while (i < a.size() && a[i] == at) ++i;
    while (j < b.size() && b[j] == at) ++j;
    distance = std::max(distance, std::abs(i / n - j / m));
  }
  return distance / std::sqrt(std::log(2e6) / 2 * (1 / n + 1 / m));
}

void check_engines_agree(const PointStudy& study, std::uint32_t count,
                         std::initializer_list<const char*> names) {
  Values reduced = study.runs(Engine::reduced, count);
  Values direct =
      study.runs(Engine::direct, count, count);  // Other run numbers, since both draw the same start.
  for (const char* name : names) {
    CAPTURE(name);
    const std::size_t last = reduced.layout()[name].size() - 1;
    const Sample a = sample_of(reduced, name, last);
    const Sample b = sample_of(direct, name, last);
    REQUIRE(std::isfinite(mean_of(a).value + mean_of(b).value));
    CHECK(distance_ratio(a, b) < 1);
    check_agreement(mean_of(a), mean_of(b));
  }
}

TEST_CASE("the engines agree in distribution at small N") {
  const std::string scaling = GENERATE("slow", "0.5", "fast");
  const Settings network = GENERATE(
      Settings{{"N", "3"}, {"R0", "0.1"}},
      Settings{{"N", "6"}, {"K", "2"}, {"M", "3"}, {"eta_bias", "0.4"}, {"phi", "0.5"}},
      Settings{{"N", "6"}, {"K", "3"}, {"M", "2"}, {"eta_bias", "0.4"}, {"phi", "0.5"}, {"R0", "0.2"}});
  INFO(described(network) << "scaling=" << scaling);
  PointStudy study = online_study(
      "curve", {{"scaling", scaling}, {"eta", "1.5"}, {"eta_w", "0.3"}, {"w0", "0.7"}}, network, {2});
  study.header.keep = {"overlaps"};
  check_engines_agree(study, 10000, {"eg", "R", "Q", "Q_full", "w", "bias_full"});
}

TEST_CASE("the engines agree for a wide teacher, whose examples the direct one takes in blocks") {
  const Settings start = GENERATE(Settings{{"R0", "0.3"}}, Settings{{"schedule", "1/(1 + alpha)"}});
  const Settings network = {
      {"N", "70"},    {"K", "2"},       {"M", "65"},         {"v", "0.1"},     {"w0", "1"},
      {"eta", "1.5"}, {"eta_w", "0.3"}, {"eta_bias", "0.4"}, {"noise", "0.3"}, {"weight_decay", "0.2"}};
  check_engines_agree(online_study("curve", network, start, {0.5}), 300, {"eg", "R", "Q", "w", "bias"});
}

TEST_CASE("a wide student's random start has the overlaps Q0, however little room there is") {
  PointStudy study =
      online_study("curve", {{"K", "150"}, {"M", "2"}, {"N", "153"}, {"eta", "1"}, {"Q0", "0.5"}}, {}, {0});
  study.header.keep = {"overlaps"};
  Values run = study.runs(Engine::reduced, 1);
  const std::span<double> Q = run.of("Q_full");
  REQUIRE(Q.size() == 150 * 150);
  double worst = 0;
  for (std::size_t j = 0; j < Q.size(); ++j)
    worst = std::max(worst, std::abs(Q[j] - (j % 151 == 0 ? 0.5 : 0)));
  CHECK(worst < 1e-14);
}

TEST_CASE("with more units than inputs, linear units follow least mean squares") {
  // The error vector d = Σ B − Σ J has ⟨|d|²⟩ = 2K at first, and an example multiplies that by
  // 1 − 2c + c²(N + 2), with c = ηK/N.
  const PointStudy study =
      online_study("curve", {{"activation", "linear"}, {"K", "9"}, {"N", "6"}, {"eta", "0.05"}}, {}, {5});
  check_agreement(mean_over_runs(study, "eg", 2000, Engine::direct),
                  {9 * std::pow(1 - 2 * 0.075 + 8 * 0.075 * 0.075, 30)});
}

TEST_CASE("the engines agree with noise, decay, a correlated teacher and every activation") {
  const auto [student, teacher] =
      GENERATE(std::pair("relu", "erf"), std::pair("linear", "relu"), std::pair("tanh", "linear"));
  CAPTURE(student, teacher);
  PointStudy study = online_study("curve",
                                  {{"N", "7"},
                                   {"K", "2"},
                                   {"eta", "0.5"},
                                   {"eta_w", "0.4"},
                                   {"eta_bias", "0.3"},
                                   {"noise", "0.5"},
                                   {"weight_decay", "0.3"},
                                   {"weight_decay_w", "0.4"},
                                   {"eta_decay", "0.7"},
                                   {"v", "0.7"},
                                   {"activation", student},
                                   {"teacher_activation", teacher}},
                                  {}, {3});
  study.header.network = {{"T", 2, 2, {1, 0.4, 0.4, 0.7}}};
  check_engines_agree(study, 3000, {"log_eg", "R", "Q", "w", "bias"});
}

TEST_CASE("the engines agree on the growth rate and the critical rate at small N") {
  const Settings network =
      GENERATE(Settings{{"N", "4"}, {"eta_w", "1"}, {"scaling", "fast"}},
               Settings{{"N", "8"}, {"K", "3"}, {"eta_bias", "0.5"}, {"phi", "0.3"}},
               Settings{{"N", "6"}, {"K", "2"}, {"eta_w", "0.2"}, {"activation", "relu"}},
               Settings{{"N", "6"}, {"K", "2"}, {"eta_w", "0.2"}, {"activation", "linear"}});
  INFO(described(network));
  check_engines_agree(online_study("stability", {{"eta", "0.8"}, {"horizon", "10"}}, network), 1000,
                      {"rate"});
  check_engines_agree(online_study("critical", {{"horizon", "10"}}, network), 200, {"eta_c"});
}

// For a linear unit, D = |J − B|² has E[D′] = D·(1 − 2a + a²·m) with a = eta/N, where m is N + 2 for Gaussian
// inputs and N for binary ones. One degree of freedom too few in χ would make it N + 1.
TEST_CASE("a linear unit follows its exact law at finite N") {
  const auto [engine, inputs, moment] =
      GENERATE(std::tuple(Engine::reduced, "gaussian", 6), std::tuple(Engine::direct, "gaussian", 6),
               std::tuple(Engine::direct, "binary", 4));
  CAPTURE(engine, inputs);
  const PointStudy study = online_study(
      "curve", {{"N", "4"}, {"eta", "0.8"}, {"R0", "0"}, {"activation", "linear"}, {"inputs", inputs}}, {},
      {1});
  const Estimate eg = mean_over_runs(study, "eg", 20000, engine);
  check_agreement(eg, {std::pow(0.6 + 0.04 * moment, 4)});
  CHECK(eg.value - std::pow(0.6 + 0.04 * (moment - 1), 4) > normal_bound * eg.error);
}

TEST_CASE("ensembles approach theory as N grows, under each scaling") {
  const auto [scaling, exponent] =
      GENERATE(std::pair("slow", 1.0), std::pair("0.5", 0.5), std::pair("fast", 1.0));
  CAPTURE(scaling);
  const auto at_size = [scaling = scaling](const char* N) {
    return online_study(
        "curve",
        {{"N", N}, {"scaling", scaling}, {"eta", "1.5"}, {"eta_w", "1"}, {"w0", "0.5"}, {"R0", "0.4"}}, {},
        {3});
  };
  const double theory = at_size("4000").theory().of("eg")[0];
  const Estimate small = mean_over_runs(at_size("10"), "eg", 8192);
  const Estimate large = mean_over_runs(at_size("4000"), "eg", 1024);
  CHECK(std::abs(small.value - theory) >
        std::abs(large.value - theory) + normal_bound * std::hypot(small.error, large.error));
  check_agreement(extrapolated(mean_over_runs(at_size("1000"), "eg", 1024), large, exponent), {theory});
}

TEST_CASE("binary inputs approach the same theory") {
  const auto at_size = [](const char* N) {
    return online_study("curve", {{"N", N}, {"K", "2"}, {"eta", "1.5"}, {"R0", "0.3"}, {"inputs", "binary"}},
                        {}, {3});
  };
  check_agreement(extrapolated(mean_over_runs(at_size("100"), "eg", 1000, Engine::direct),
                               mean_over_runs(at_size("400"), "eg", 250, Engine::direct)),
                  {at_size("400").theory().of("eg")[0]});
}

TEST_CASE("the variance of w falls as 1/N under slow scaling, and stays under fast scaling") {
  const Settings settings = {{"eta", "1"}, {"eta_w", "1"}, {"w0", "0.5"}, {"R0", "0.4"}};
  const auto variance = [&](const char* scaling, const char* N) {
    Values runs =
        online_study("curve", settings, {{"scaling", scaling}, {"N", N}}, {2}).runs(Engine::reduced, 4096);
    return variance_of(sample_of(runs, "w"));
  };
  const Estimate large = variance("slow", "1600");
  check_agreement(variance("slow", "200"), {8 * large.value, 8 * large.error});
  check_agreement(extrapolated(variance("fast", "400"), variance("fast", "1600")),
                  {online_study("curve", settings, {{"scaling", "fast"}}, {2}).theory().of("w_var")[0]});
}

TEST_CASE("a random start is uniformly oriented") {
  // On the sphere, E[R²] = QT/N and E[R⁴] = 3(QT)²/(N(N + 2)).
  PointStudy study =
      online_study("curve", {{"N", "6"}, {"K", "2"}, {"M", "3"}, {"eta", "1"}, {"T", "2"}}, {}, {0});
  study.header.network = {{"Q0", 2, 2, {1, 0.6, 0.6, 0.5}}};
  const online::Runs runs = online::make_runs(study.request(Engine::reduced), 0, 20000);
  Sample squares;
  Sample fourths;
  Sample products;
  for (std::size_t run = 0; run < runs.count; ++run) {
    const Matrix R =
        online::row_overlaps(online::start_of(runs, run, online::Dynamics::full).along, runs.teacher);
    squares.push_back(R(1, 2) * R(1, 2));
    fourths.push_back(squares.back() * squares.back());
    products.push_back(R(0, 1) * R(1, 1));
  }
  check_agreement(mean_of(squares), {1.0 / 6});
  check_agreement(mean_of(fourths), {3.0 / 48});
  check_agreement(mean_of(products), {0.6 * 2 / 6});
}

TEST_CASE("under fast scaling about 40% of random starts learn the mirrored teacher") {
  const PointStudy study = online_study(
      "curve", {{"N", "100"}, {"scaling", "fast"}, {"eta", "1"}, {"eta_w", "1"}, {"w0", "0.5"}}, {}, {400});
  Sample mirrored;
  for (std::uint32_t first = 0; first < 2048; first += online::reduced_group) {
    const online::Runs runs = online::make_runs(study.request(Engine::reduced), first, online::reduced_group);
    const auto students = online::make_students(runs, online::Dynamics::full, Sample(runs.count, 1.0));
    students->learn(runs.examples_at(100));
    for (std::size_t run = 0; run < runs.count; ++run) {
      const online::Snapshot student = students->snapshot(run);
      mirrored.push_back(student.along(0, 0) < 0 && student.w[0] < 0 ? 1 : 0);
    }
  }
  const Estimate fraction = mean_of(mirrored);
  CHECK_THAT(fraction.value,
             WithinAbs(0.4, 0.05 + normal_bound * fraction.error));  // 0.4 is given to one digit.

  Values matched = study.runs(Engine::reduced, 64);
  for (const char* name : {"R", "w"}) {
    for (const double value : sample_of(matched, name)) CHECK_THAT(value, WithinAbs(1, 0.01));
  }
}

TEST_CASE("the measured rate approaches theory, past any zero modes") {
  const Settings network = GENERATE(
      Settings{{"activation", "relu"}, {"eta_w", "0.5"}},
      Settings{{"activation", "relu"}, {"K", "2"}, {"eta_w", "0.5"}, {"eta_bias", "1"}, {"phi", "0.3"}},
      Settings{{"activation", "linear"}, {"K", "3"}, {"eta", "0.3"}},
      Settings{{"activation", "linear"}, {"K", "2"}, {"eta_w", "0.5"}, {"eta_bias", "0.05"}, {"phi", "0.3"}},
      Settings{{"activation", "x + 1"}, {"K", "2"}, {"eta_w", "0.1"}, {"eta", "0.3"}},
      Settings{{"activation", "hermite2"}, {"K", "2"}, {"eta", "0.02"}},
      Settings{{"activation", "max(x, 0) - 0.4"}, {"K", "2"}, {"eta_w", "0.5"}, {"eta_bias", "0.5"}},
      Settings{{"activation", "tanh"}, {"eta", "3.5"}, {"eta_bias", "1"}, {"scaling", "fast"}});
  INFO(described(network));
  const auto at_size = [&](const char* N) {
    return online_study("stability", {{"N", N}, {"eta", "0.6"}}, network);
  };
  check_agreement(
      extrapolated(mean_over_runs(at_size("200"), "rate", 32), mean_over_runs(at_size("800"), "rate", 32)),
      {at_size("800").theory().of("rate")[0]});
}

TEST_CASE("the escape from a plateau comes later as ln N, and the plateau approaches theory") {
  const PointStudy small = online_study("plateau", {{"N", "250"}, {"K", "2"}, {"eta", "1"}});
  const PointStudy large = online_study("plateau", {{"N", "4000"}, {"K", "2"}, {"eta", "1"}});
  Values small_runs = small.runs(Engine::reduced, 512);
  Values large_runs = large.runs(Engine::reduced, 256);
  CHECK(mean_of(sample_of(large_runs, "censored")).value == 0);

  // Theory starts from the typical overlap and has no noise. That shifts its times, but alike at both sizes.
  const Estimate early = mean_of(sample_of(small_runs, "escape_time"));
  const Estimate late = mean_of(sample_of(large_runs, "escape_time"));
  check_agreement({late.value - early.value, std::hypot(early.error, late.error)},
                  {large.theory().of("escape_time")[0] - small.theory().of("escape_time")[0]});

  const double theory = large.theory().of("eg")[0];
  const Estimate far = mean_of(sample_of(small_runs, "eg"));
  const Estimate near = mean_of(sample_of(large_runs, "eg"));
  CHECK(std::abs(near.value - theory) < std::abs(far.value - theory));
}

TEST_CASE("from a given start, runs escape when and as fast as the theoretical curve does") {
  const Settings settings = {{"N", "20000"}, {"K", "2"}, {"eta", "1"}, {"R0", "0.03"}};
  PointStudy curve = online_study("curve", settings);
  curve.header.keep = {"overlaps"};
  for (int i = 0; i < 1000; ++i) curve.header.times.push_back(0.1 * i);
  Values theory = curve.theory();
  const online::Setup setup = online::make_setup(curve.request());
  const auto time_to_reach = [&](double level) {
    online::OrderParameters state = setup.start;
    std::size_t time = 0;
    while (online::specialisation(setup, state) < level && ++time < curve.header.times.size()) {
      std::copy_n(&theory.of("Q_full")[4 * time], 4, state.Q.values().data());
      std::copy_n(&theory.of("R_full")[4 * time], 4, state.R.values().data());
    }
    return curve.header.times.at(time);
  };

  Values runs = online_study("plateau", settings).runs(Engine::reduced, 32);
  check_agreement(mean_of(sample_of(runs, "escape_time")), {time_to_reach(0.5)});
  check_agreement(mean_of(sample_of(runs, "escape_rate")),
                  {std::log(4) / (time_to_reach(0.2) - time_to_reach(0.05))});
}

}  // namespace
}  // namespace etasweep::testing
