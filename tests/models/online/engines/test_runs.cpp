// What holds for each single run.
#include <algorithm>
#include <limits>

#include "ensembles.hpp"
#include "models/online/engines/students.hpp"
#include "models/online/matching.hpp"
#include "numerics/root_search.hpp"
#include "random/streams.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::testing {
namespace {

/// Between them, these reach every branch of both engines and every measure.
PointStudy varied_study(int which, const Settings& changes = {}) {
  switch (which) {
    case 0:
      return online_study("curve",
                          {{"N", "4"}, {"eta", "2"}, {"eta_w", "1"}, {"scaling", "fast"}, {"noise", "0.1"}},
                          changes, {0, 3, 20});
    case 1:
      return online_study("curve",
                          {{"N", "37"},
                           {"K", "2"},
                           {"eta", "1"},
                           {"eta_bias", "1"},
                           {"eta_decay", "0.1"},
                           {"weight_decay", "0.01"}},
                          changes, {1, 4});
    case 2:
      return online_study("curve",
                          {{"N", "21"},
                           {"K", "4"},
                           {"M", "2"},
                           {"eta", "0.3"},
                           {"activation", "tanh"},
                           {"teacher_activation", "relu"}},
                          changes, {5});
    case 3:
      return online_study("stability",
                          {{"N", "9"},
                           {"K", "2"},
                           {"eta", "0.3"},
                           {"eta_w", "0.2"},
                           {"activation", "linear"},
                           {"horizon", "30"}},
                          changes);
    case 4:
      return online_study("critical", {{"N", "9"}, {"eta_w", "1"}, {"horizon", "10"}}, changes);
    default:
      return online_study("plateau", {{"N", "30"}, {"K", "2"}, {"eta", "1"}, {"alpha_max", "40"}}, changes);
  }
}

Matrix matrix_of(std::size_t rows, const Sample& values) {
  Matrix matrix(rows, values.size() / rows);
  std::copy(values.begin(), values.end(), matrix.values().begin());
  return matrix;
}

void check_close(std::span<const double> values, const Sample& expected) {
  REQUIRE(values.size() == expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) CHECK_THAT(values[i], WithinAbs(expected[i], 1e-13));
}

double root_of(double (*f)(double), int most_trials) {
  RootSearch search(6);
  for (int trial = 0; trial < most_trials; ++trial) search.take(f(search.x()));
  REQUIRE(search.done());
  return search.x();
}

TEST_CASE("a run's bits do not depend on the target or on the runs beside it") {
  const int which = GENERATE(0, 1, 2, 3, 4, 5);
  CAPTURE(which);
  const PointStudy study = varied_study(which);
  check_same_on_all_targets([&] { return study.runs(Engine::reduced, 32).data(); });
  check_same_on_all_targets([&] { return study.runs(Engine::direct, 2).data(); });

  Values group = study.runs(Engine::reduced, 32);
  for (const std::uint32_t count : {1, 3, 7, 13}) {
    CHECK(same_bits(study.runs(Engine::reduced, count, 17).row(count - 1), group.row(16 + count)));
  }
}

TEST_CASE("binary inputs give the same bits on every target") {
  check_same_on_all_targets([] {
    return varied_study(1, {{"inputs", "binary"}, {"N", "601"}}).runs(Engine::direct, 1).data();
  });
}

TEST_CASE("a simulation that is saved and restored after every slice gives the same bits") {
  const int which = GENERATE(0, 1, 3, 4, 5);
  const auto [engine, count, N] =
      GENERATE(std::tuple(Engine::reduced, 32U, "30001"), std::tuple(Engine::direct, 1U, "4001"));
  CAPTURE(which, engine);
  Settings changes = {{"N", N}};
  if (which == 3 || which == 4) changes["horizon"] = which == 3 ? "2" : "0.5";
  if (which == 5) changes["alpha_max"] = "5";
  PointStudy study = varied_study(which, changes);
  if (which == 0) study.header.times = {1, 6};

  const Request request = study.request(engine);
  Values first_slice(study.header.run_layout(study.point), count);
  REQUIRE_FALSE(online_model().simulate(request, 0, count)->advance(first_slice));
  CHECK(same_bits(study.runs(engine, count, 0, true).data(), study.runs(engine, count).data()));
}

TEST_CASE("students saved at one vector width go on at another") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const PointStudy study = varied_study(0);
  const online::Runs runs = online::make_runs(study.request(engine), 0, 1);
  const auto fresh = [&] { return online::make_students(runs, online::Dynamics::full, Sample{2}); };
  const auto students = fresh();
  while (!students->prepare()) continue;
  students->learn(21);
  const std::string saved = to_bytes(*students);
  students->learn(300);
  const Matrix expected = students->snapshot(0).Q;

  const OnTarget switched("portable");
  const auto restored = fresh();
  Transfer::reading(saved)(*restored);
  restored->learn(300);
  CHECK(restored->snapshot(0).Q == expected);
}

TEST_CASE("a student that learns in blocks has the same bits however it is stopped, saved and read") {
  const auto dynamics = GENERATE(online::Dynamics::full, online::Dynamics::linearised);
  const PointStudy study = online_study("curve", {{"K", "5"},
                                                  {"N", GENERATE("4", "9")},
                                                  {"eta_w", "0.3"},
                                                  {"weight_decay", "0.1"},
                                                  {"inputs", GENERATE("gaussian", "binary")}});
  const online::Runs runs = online::make_runs(study.request(Engine::direct), 0, 1);
  const auto after = [&](std::initializer_list<int> stretches) {
    auto students = online::make_students(runs, dynamics, Sample{0.2});
    while (!students->prepare()) {
    }
    for (const int examples : stretches) {
      students->learn(examples);
      students->snapshot(0);
      const std::string saved = to_bytes(*students);
      students = online::make_students(runs, dynamics, Sample{0.2});
      Transfer::reading(saved)(*students);
    }
    const Matrix R = students->snapshot(0).R;
    return Sample(R.values().begin(), R.values().end());
  };
  CHECK(after({7, 30, 23}) == after({60}));
  check_same_on_all_targets([&] { return after({60}); });
}

TEST_CASE("a run's values at one time do not depend on the other recorded times") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  PointStudy study = varied_study(1);
  study.header.times = {4};
  Values alone = study.runs(engine, 3);
  study.header.times = {0, 0.001, 0.3, 1.7, 4, 9};
  Values among_others = study.runs(engine, 3);
  for (const char* name : {"eg", "R", "Q", "bias"})
    CHECK(sample_of(alone, name) == sample_of(among_others, name, 4));
}

TEST_CASE("a given start holds exactly, even a singular one") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  // The second student unit lies in the teacher's span, and the third is twice the first.
  const Sample Q = {1, 0.3, 2, 0.3, 1, 0.6, 2, 0.6, 4};
  const Sample R = {0.3, -0.2, 1, 0.5, 0.6, -0.4};
  PointStudy study =
      online_study("curve", {{"N", "6"}, {"K", "3"}, {"M", "2"}, {"eta", "1"}, {"R0", "0"}}, {}, {0, 5});
  study.header.keep = {"overlaps"};
  study.header.network = {{"Q0", 3, 3, Q}, {"R0", 3, 2, R}, {"T", 2, 2, {1, 0.5, 0.5, 2}}};
  Values runs = study.runs(engine, 1);
  check_close(runs.of("Q_full").first(9), Q);
  check_close(runs.of("R_full").first(6), R);
  CHECK(runs.of("eg")[1] < runs.of("eg")[0]);
}

TEST_CASE("a student that starts at zero learns, and one that starts at the teacher stays") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const Settings settings = {{"N", "20"}, {"eta", "0.5"}, {"K", GENERATE("1", "2", "3")}};
  Values from_zero = online_study("curve", settings, {{"Q0", "0"}}, {0, 20}).runs(engine, 1);
  CHECK(from_zero.of("Q")[0] == 0);
  CHECK(from_zero.of("eg")[1] < from_zero.of("eg")[0] / 2);

  Values at_teacher = online_study("curve", settings, {{"R0", "1"}}, {20}).runs(engine, 1);
  CHECK(at_teacher.of("eg")[0] < 1e-14);
  CHECK(at_teacher.of("converged")[0] == 1);
  CHECK(std::isfinite(at_teacher.of("log_eg")[0]));
}

TEST_CASE("weights that decay for ever become zero, and never denormal") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const PointStudy study =
      online_study("curve", {{"N", "10"}, {"eta", "1"}, {"v", "0"}, {"weight_decay", "1"}}, {}, {1});
  const online::Runs runs = online::make_runs(study.request(engine), 0, 1);
  const auto students = online::make_students(runs, online::Dynamics::full, Sample{1});
  while (!students->prepare()) continue;
  students->learn(3400);  // Left alone, Q would be 0.9^6800 = 7e-312.
  CHECK(students->snapshot(0).Q(0, 0) == 0);
}

TEST_CASE("a run that diverges is recorded, and disturbs no other") {
  const PointStudy study =
      online_study("curve", {{"N", "4"}, {"eta", "3.6"}, {"activation", "linear"}}, {}, {0, 10, 3000});
  Values group = study.runs(Engine::reduced, 32);
  const double diverged = mean_of(sample_of(group, "diverged", 1)).value;
  CHECK((diverged > 0 && diverged < 1));
  for (std::uint32_t run = 0; run < 32; ++run) {
    CHECK(same_bits(study.runs(Engine::reduced, 1, run).row(0), group.row(run)));
    CHECK(std::isnan(group.of("eg", run)[1]) == (group.of("diverged", run)[1] == 1));
    CHECK(group.of("diverged", run)[2] == 1);
    CHECK(group.of("converged", run)[2] == 0);
    CHECK(std::isnan(group.of("Q", run)[2]));
  }
}

TEST_CASE("a lane that overflows changes no bit of its neighbours") {
  const PointStudy study = online_study("curve", {{"N", "9"}, {"K", "3"}, {"eta", "1"}}, {}, {1});
  const online::Runs runs = online::make_runs(study.request(Engine::reduced), 0, 2);
  const auto after = [&](double first_eta) {
    auto students = online::make_students(runs, online::Dynamics::full, Sample{first_eta, 1});
    students->learn(100);
    return students;
  };
  CHECK(std::isnan(after(1e300)->snapshot(0).Q(2, 2)));
  CHECK(after(1e300)->snapshot(1).Q == after(1)->snapshot(1).Q);
}

TEST_CASE("the best assignment is that of an exhaustive search") {
  RunStream stream({}, 0, Purpose::start);
  for (std::size_t trial = 0; trial < 60; ++trial) {
    Matrix scores(1 + trial % 5, 5);
    stream.normals(scores.values());
    const auto total = [&](const std::vector<std::size_t>& columns) {
      double sum = 0;
      for (std::size_t row = 0; row < scores.rows(); ++row) sum += scores(row, columns[row]);
      return sum;
    };
    std::vector<std::size_t> order = {0, 1, 2, 3, 4};
    double best = total(order);
    while (std::next_permutation(order.begin(), order.end())) best = std::max(best, total(order));
    CHECK(total(online::best_assignment(scores)) == best);
  }
}

TEST_CASE("units are matched by order, and by sign where a mirrored unit is the same function") {
  const online::OrderParameters state{.Q = matrix_of(3, {1, 0.1, 0.2, 0.1, 1.1, 0.3, 0.2, 0.3, 1.2}),
                                      .R = matrix_of(3, {0.2, -0.3, 0.1, 0.9, -0.9, 0.1}),
                                      .w = {0.1, 0.8, -0.7},
                                      .bias = {1, 2, 3}};
  const auto matched = [&](const char* activation) {
    const PointStudy study =
        online_study("curve", {{"K", "3"}, {"M", "2"}, {"eta_w", "1"}, {"activation", activation}});
    return online::match_units(online::make_setup(study.request()), state);
  };
  const online::OrderParameters odd = matched("erf");
  check_close(odd.R.values(), {0.9, -0.1, 0.1, 0.9, -0.2, 0.3});
  check_close(odd.Q.values(), {1.2, -0.3, 0.2, -0.3, 1.1, -0.1, 0.2, -0.1, 1});
  check_close(odd.w, {0.7, 0.8, -0.1});
  check_close(odd.bias, {-3, 2, -1});
  check_close(matched("relu").bias, {1, 2, 3});
}

TEST_CASE("every run of a committee is matched to the teacher from a random start") {
  PointStudy study = online_study("curve", {{"N", "20"}, {"K", "3"}, {"eta", "0.8"}}, {}, {1500});
  study.header.keep = {"overlaps"};
  Values runs = study.runs(Engine::reduced, 32);
  for (const std::size_t diagonal : {0, 4, 8}) {
    CHECK_THAT(mean_of(sample_of(runs, "R_full", diagonal)).value, WithinAbs(1, 1e-3));
  }
}

TEST_CASE("the root search ends on smooth, kinked, infinite and rootless functions") {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  CHECK_THAT(root_of([](double x) { return x * (x - 4.1); }, 8), WithinRel(4.1, 1e-7));
  CHECK_THAT(root_of([](double x) { return std::max(-1e-3, x - 40); }, 25), WithinRel(40, 1e-4));
  CHECK_THAT(root_of([](double x) { return x > 0.01 ? infinite : -1; }, 30), WithinRel(0.01, 1e-4));
  CHECK(root_of([](double) { return 1.0; }, 25) == 0);
  CHECK(root_of([](double) { return -1.0; }, 25) == infinite);
}

TEST_CASE("a run's rate changes sign at its own critical rate") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const Settings settings = {{"N", "20"}, {"K", "2"}, {"horizon", "50"}};
  const double eta_c = online_study("critical", settings).runs(engine, 1).of("eta_c")[0];
  for (const double factor : {0.9999, 1.0001}) {
    PointStudy study = online_study("stability", settings, {{"eta", std::to_string(factor * eta_c)}});
    study.header.paired = {"eta"};
    CHECK(study.runs(engine, 1).of("unstable")[0] == (factor > 1 ? 1 : 0));
  }
}

TEST_CASE("stability at the extremes") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const Settings settings = {{"N", "20"}, {"horizon", "20"}};
  Values frozen = online_study("stability", settings, {{"eta", "0"}}).runs(engine, 1);
  CHECK_THAT(frozen.of("rate")[0], WithinAbs(0, 1e-15));
  CHECK(frozen.of("unstable")[0] == 0);

  Values overflowing = online_study("stability", settings, {{"eta", "1e12"}}).runs(engine, 1);
  CHECK(std::isinf(overflowing.of("rate")[0]));
  CHECK(overflowing.of("unstable")[0] == 1);

  const PointStudy wild_w = online_study("critical", settings, {{"eta_w", "12"}, {"scaling", "fast"}});
  CHECK(wild_w.runs(engine, 1).of("eta_c")[0] == 0);
}

TEST_CASE("a run that does not escape in time is censored, and one that starts specialised has no plateau") {
  const Settings settings = {{"N", "2000"}, {"K", "3"}, {"eta", "0.5"}, {"alpha_max", "30"}};
  Values waiting = online_study("plateau", settings).runs(Engine::reduced, 1);
  CHECK(waiting.of("censored")[0] == 1);
  CHECK(waiting.of("escape_time")[0] == 30);
  CHECK(std::isnan(waiting.of("escape_rate")[0]));

  Values specialised = online_study("plateau", settings, {{"R0", "0.8"}}).runs(Engine::reduced, 1);
  CHECK(specialised.of("censored")[0] == 0);
  CHECK(specialised.of("escape_time")[0] == 0);
  CHECK(std::isnan(specialised.of("eg")[0]));
}

}  // namespace
}  // namespace etasweep::testing
