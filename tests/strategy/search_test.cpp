#include "strategy/search.hpp"

#include <algorithm>
#include <set>

#include "strategy/samples.hpp"
#include "support/catch.hpp"

namespace etasweep::strategy {
namespace {

struct Trial {
  Result result;
  double runs = 0;
  std::vector<std::pair<double, std::uint32_t>> probes;

  bool covers(double answer) const { return result.low <= answer && answer <= result.high; }
};

Trial search(const SearchGoal& goal, const Column& column, double answer, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  Search search(goal);
  Trial trial;
  while (!search.probes().empty()) {
    std::vector<Reading> readings;
    for (const Probe& probe : search.probes()) {
      trial.probes.emplace_back(probe.value, probe.runs);
      readings.push_back(column(probe.value - answer, probe.runs, random));
    }
    search.advance(readings);
  }
  trial.result = search.result();
  trial.runs = search.runs_used();
  return trial;
}

SearchGoal goal_of(Aim aim, double level, double tolerance, std::uint32_t most_runs = 1 << 20) {
  return {.aim = aim, .level = level, .tolerance = {tolerance}, .most_runs = most_runs, .budget = 1e8};
}

struct Tally {
  double coverage = 0;
  double runs = 0;
};

// With 2,000 searches, a true 95.5% is five standard errors from either bound.
Tally calibrate(const SearchGoal& goal, const Column& column) {
  constexpr int searches = 2000;
  Tally tally;
  int found = 0;
  for (int i = 0; i < searches; ++i) {
    const double answer = 0.3 + 0.4 * (i + 0.5) / searches;
    const Trial trial = search(goal, column, answer, 1000 + i);
    found += trial.result.outcome == Outcome::found &&
             trial.result.high - trial.result.low <= 2 * goal.tolerance.amount;
    tally.coverage += trial.covers(answer) / static_cast<double>(searches);
    tally.runs += trial.runs / searches;
  }
  CHECK(found >= searches - searches / 500);
  CHECK(tally.coverage >= 0.93);
  CHECK(tally.coverage <= 0.98);
  return tally;
}

Curve logistic(double width) {
  return [=](double d) { return 1 / (1 + std::exp(-d / width)); };
}

// The variance of a root is at least p(1 - p) / (p'² n).
double cramer_rao_runs(double level, double slope, double tolerance) {
  return level * (1 - level) * std::pow(1.96 / (slope * tolerance), 2);
}

}  // namespace

TEST_CASE("the interval of a fraction's crossing is calibrated, at under 4 times the least runs") {
  const Tally tally = calibrate(goal_of(Aim::crossing, 0.5, 0.002), bernoulli(logistic(0.03)));
  CHECK(tally.runs < 4 * cramer_rao_runs(0.5, 0.25 / 0.03, 0.002));
}

TEST_CASE("the interval of a lopsided minimum is calibrated") {
  calibrate(goal_of(Aim::minimum, 0, 0.01), gaussian([](double d) { return std::exp(5 * d) - 5 * d; }, 0.2));
}

TEST_CASE("the intervals of a fraction's peak and of a lopsided kink are calibrated") {
  calibrate(goal_of(Aim::maximum, 0, 0.01), bernoulli([](double d) { return 0.6 / (1 + d * d / 0.03); }));
  calibrate(goal_of(Aim::minimum, 0, 0.01), gaussian([](double d) { return d > 0 ? 10 * d : -d; }, 0.1));
}

TEST_CASE("intervals are calibrated for many crossings", "[.slow]") {
  const auto show = [](const char* shape, const Tally& tally, double least_runs = 0) {
    WARN(shape << ": coverage " << tally.coverage << ", runs " << tally.runs << ", bound " << least_runs);
    if (least_runs > 0) CHECK(tally.runs < 4 * least_runs);
  };
  const double ln2 = std::log(2);
  for (const double tolerance : {0.002, 0.0002}) {
    const auto crossing = [&](double level) { return goal_of(Aim::crossing, level, tolerance); };
    show("logistic", calibrate(crossing(0.5), bernoulli(logistic(0.03))),
         cramer_rao_runs(0.5, 0.25 / 0.03, tolerance));
    show("Gumbel", calibrate(crossing(0.5), bernoulli([=](double d) {
                               return 1 - std::exp(-ln2 * std::exp(d / 0.02));
                             })),
         cramer_rao_runs(0.5, ln2 / 0.04, tolerance));
    show("one in ten",
         calibrate(crossing(0.1), bernoulli([](double d) { return 1 / (1 + 9 * std::exp(-d / 0.04)); })),
         cramer_rao_runs(0.1, 0.09 / 0.04, tolerance));
    show("exponential", calibrate(crossing(1), gaussian([](double d) { return std::exp(-7 * d); }, 0.5)));
  }
}

TEST_CASE("intervals are calibrated for many extrema", "[.slow]") {
  struct Shape {
    const char* name;
    Aim aim;
    Column column;
  };
  const auto plateau = [](double d) { return logistic(0.05)(0.15 + d) * logistic(0.05)(0.15 - d); };
  const std::vector<Shape> shapes = {
      {"parabola", Aim::minimum, gaussian([](double d) { return 3 * d * d; }, 0.1)},
      {"lopsided", Aim::minimum, gaussian([](double d) { return std::exp(5 * d) - 5 * d; }, 0.2)},
      {"cosh", Aim::minimum, gaussian([](double d) { return std::cosh(6 * d); }, 0.3)},
      {"funnel", Aim::minimum, gaussian([](double d) { return std::log1p(50 * d * d); }, 0.4)},
      {"kink", Aim::minimum, gaussian([](double d) { return d > 0 ? d : -5 * d; }, 0.3)},
      {"rounded kink", Aim::minimum,
       gaussian([](double d) { return std::hypot(d + 0.03, 0.04) - 0.6 * d; }, 0.08)},
      {"ridge", Aim::maximum, gaussian([](double d) { return d > 0 ? -2 * d : d; }, 0.05)},
      {"peak of a fraction", Aim::maximum, bernoulli([](double d) { return 0.8 * std::exp(-d * d / 0.05); })},
      {"plateau of a fraction", Aim::maximum, bernoulli(plateau)},
      {"dip of a fraction", Aim::minimum, bernoulli([](double d) { return 0.95 - 0.045 / (d * d + 0.05); })}};
  for (const auto& [name, aim, column] : shapes) {
    for (const double tolerance : {0.01, 0.002}) {
      INFO(name << " to " << tolerance);
      const Tally tally = calibrate(goal_of(aim, 0, tolerance), column);
      WARN("coverage " << tally.coverage << ", runs " << tally.runs);
    }
  }
}

TEST_CASE("a tighter tolerance begins with the same probes, and no point is asked for twice") {
  const Aim aim = GENERATE(Aim::crossing, Aim::minimum);
  const Column column = gaussian([=](double d) { return aim == Aim::crossing ? d : 4 * d * d; }, 0.2);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Trial loose = search(goal_of(aim, 0, 0.02, 1000), column, 0.41, seed);
    const Trial tight = search(goal_of(aim, 0, 0.003, 1000), column, 0.41, seed);
    REQUIRE(loose.probes.size() < tight.probes.size());
    CHECK(std::equal(loose.probes.begin(), loose.probes.end(), tight.probes.begin()));
    std::set<double> values;
    for (const auto& [value, runs] : tight.probes) REQUIRE((values.insert(value).second && runs <= 1000));
  }
}

TEST_CASE("a crossing's outcome says what it met") {
  const auto outcome = [](const Column& column, double answer, Outcome expected, Remark remark,
                          std::uint32_t most_runs = 4096) {
    Trial trial = search(goal_of(Aim::crossing, 0.5, 0.002, most_runs), column, answer);
    CHECK(trial.result.outcome == expected);
    CHECK(trial.result.remark == remark);
    return trial;
  };
  const auto undefined_in = [](double from, double to) {
    return theory([=](double d) { return d > from && d < to ? not_a_number : 0.5 + d; });
  };
  const Curve step = [](double d) { return d > 0 ? 1 : 0; };
  CHECK(outcome(bernoulli(step), 0.371, Outcome::found, Remark::step).covers(0.371));
  CHECK(outcome(bernoulli(step), 0.371, Outcome::found, Remark::step, 1).covers(0.371));
  CHECK(outcome(gaussian(step, 0.05), 0.371, Outcome::found, Remark::step).covers(0.371));
  CHECK(outcome(theory([](double d) { return d > 0 ? infinity : d; }), 0.371, Outcome::found, Remark::step, 0)
            .covers(0.371));
  CHECK(outcome(bernoulli(step), 0.9995, Outcome::found, Remark::step).covers(0.9995));
  CHECK(outcome(theory([](double d) { return 0.5 + d; }), 0, Outcome::found, Remark::edge, 0).covers(0));
  outcome(bernoulli(logistic(0.02)), 1.1, Outcome::outside, Remark::all_below);
  outcome(bernoulli(logistic(0.02)), -0.1, Outcome::outside, Remark::all_above);
  CHECK(outcome(undefined_in(0.01, 9), 0.43, Outcome::found, Remark::none, 0).covers(0.43));
  CHECK(outcome(undefined_in(-0.1, 0.1), 0.43, Outcome::undefined, Remark::partly_undefined, 0).covers(0.43));
  outcome(undefined_in(-0.1, 9), 0.43, Outcome::outside, Remark::partly_undefined, 0);
  outcome(undefined_in(-9, 9), 0.43, Outcome::undefined, Remark::none, 0);
  const Column wave = bernoulli([](double d) { return 0.5 + 0.4 * std::sin(10 * d); });
  CHECK_THAT(outcome(wave, 0.2, Outcome::several, Remark::none).result.value, WithinAbs(0.2, 0.005));

  SearchGoal poor = goal_of(Aim::crossing, 0.5, 1e-5);
  poor.budget = 5000;
  const Trial trial = search(poor, bernoulli(logistic(0.05)), 0.43);
  CHECK(trial.result.outcome == Outcome::budget);
  CHECK_THAT(trial.runs, WithinAbs(3750, 1250));
  CHECK_THAT(trial.result.value, WithinAbs(0.43, 0.015));
}

TEST_CASE("an extremum's outcome says what it met") {
  const auto outcome = [](const Column& column, std::uint32_t most_runs, Outcome expected, Remark remark) {
    SearchGoal goal = goal_of(Aim::minimum, 0, most_runs == 0 ? 1e-6 : 0.01, most_runs);
    goal.budget = 1e6;
    Trial trial = search(goal, column, 0.43);
    CHECK(trial.result.outcome == expected);
    CHECK(trial.result.remark == remark);
    return trial;
  };
  const Curve cliff = [](double d) { return d > 0 ? infinity : -d; };
  const Curve flat = [](double d) { return std::max(std::abs(d), 0.2); };
  CHECK(outcome(theory([](double d) { return std::cosh(d); }), 0, Outcome::found, Remark::none).covers(0.43));
  CHECK(outcome(theory(cliff), 0, Outcome::found, Remark::step).covers(0.43));
  CHECK(outcome(gaussian(cliff, 0.02), 4096, Outcome::found, Remark::step).covers(0.43));
  CHECK_THAT(outcome(theory(flat), 0, Outcome::several, Remark::flat).result.high, WithinAbs(0.63, 1e-5));
  CHECK(outcome(gaussian(flat, 0.01), 4096, Outcome::budget, Remark::flat).covers(0.6));
  outcome(theory([](double d) { return d; }), 0, Outcome::outside, Remark::edge);
  outcome(gaussian([](double d) { return -d; }, 0.1), 4096, Outcome::outside, Remark::edge);
  outcome(gaussian([](double d) { return -std::cos(15 * d); }, 0.1), 4096, Outcome::several, Remark::none);
  outcome(theory([](double) { return not_a_number; }), 0, Outcome::undefined, Remark::none);
}

TEST_CASE("whole numbers, logarithmic ranges and relative tolerances") {
  SearchGoal goal{.from = 1, .to = 4096, .logarithmic = true, .whole = true, .tolerance = {1e-3, true}};
  const Trial crossing = search(goal, theory([](double d) { return d; }), 77.3);
  CHECK(
      (crossing.result.outcome == Outcome::found && crossing.result.low == 77 && crossing.result.high == 78));
  goal.aim = Aim::minimum;
  goal.most_runs = 64;
  const Trial least = search(goal, gaussian([](double d) { return std::abs(d); }, 0.1), 77);
  CHECK((least.result.outcome == Outcome::found && least.result.value == 77));
  for (const auto& [value, runs] : least.probes) CHECK((value == std::round(value) && runs == 64));

  goal = {.from = 1e-6, .to = 10, .logarithmic = true, .tolerance = {1e-9, true}};
  const Trial fine = search(goal, theory([](double d) { return std::tanh(1e3 * d); }), 3.21e-4);
  CHECK_THAT(fine.result.value, WithinRel(3.21e-4, 1e-9));
  CHECK(fine.probes.size() < 50);
}

// The noise is the same at every probe here, so it averages out over runs only, and not over probes.
TEST_CASE("probes that share their random numbers do not count as independent") {
  SearchGoal goal = goal_of(Aim::crossing, 0, 0.01, 1 << 16);
  goal.shared_noise = true;
  int covered = 0;
  int found = 0;
  for (int i = 0; i < 200; ++i) {
    std::mt19937_64 draws(i);
    std::vector<double> sums = {std::normal_distribution<>()(draws)};  // Of the first 2^k runs.
    for (int k = 0; k < 16; ++k)
      sums.push_back(sums[k] + std::sqrt(1 << k) * std::normal_distribution<>()(draws));
    const Column column = [&](double d, std::uint32_t runs, std::mt19937_64&) {
      const double n = runs;
      return Reading{
          .mean = d + 0.2 * sums[std::ilogb(n)] / n, .squares = 0.04 * (n - 1), .count = n, .runs = runs};
    };
    const Trial trial = search(goal, column, 0.43);
    covered += trial.covers(0.43);
    found += trial.result.outcome == Outcome::found;
  }
  CHECK(found >= 195);
  CHECK(covered >= 180);
}

}  // namespace etasweep::strategy
