// The strategies that work on a grid: precision and refinement.
#include <map>

#include "strategy/precision.hpp"
#include "strategy/refinement.hpp"
#include "strategy/samples.hpp"
#include "support/catch.hpp"

namespace etasweep::strategy {
namespace {

// Doubles an ensemble until it is precise, and returns the error of its mean in units of its standard error.
double z_when_precise(const Column& column, double truth, Tolerance tolerance, std::mt19937_64& random) {
  Reading all = column(0, first_precision_runs, random);
  while (excess_error({&all, 1}, tolerance) > 1) {
    const Reading more = column(0, doubled_runs(all.runs, 1 << 30) - all.runs, random);
    const double difference = more.mean - all.mean;
    all = {.mean = all.mean + difference / 2,
           .squares = all.squares + more.squares + difference * difference * all.count / 2,
           .count = 2 * all.count,
           .runs = 2 * all.runs};
  }
  return (all.mean - truth) / std::sqrt(all.squares / (all.count * (all.count - 1)));
}

using Picture = std::map<std::vector<double>, double>;

Picture refine(int levels, const std::function<double(double, double)>& column) {
  Refinement refinement({.sizes = {9, 9}, .levels = levels});
  Picture picture;
  while (refinement.size() > 0) {
    std::vector<std::optional<double>> values;
    for (std::size_t i = 0; i < refinement.size(); ++i) {
      const std::vector<double> at = refinement.position(i);
      values.emplace_back(column(at[0] / 8, at[1] / 8));
      if (!picture.emplace(at, *values.back()).second) FAIL("a point is asked for twice");
    }
    refinement.advance(values);
  }
  return picture;
}

}  // namespace

TEST_CASE("the error that ends an ensemble is calibrated") {
  const auto [truth, is_fraction, tolerance] =
      GENERATE(std::tuple(2.0, false, Tolerance{0.01, true}), std::tuple(2.0, false, Tolerance{0.125}),
               std::tuple(0.05, true, Tolerance{0.1, true}), std::tuple(0.3, true, Tolerance{0.02}));
  const Curve constant = [value = truth](double) { return value; };
  std::mt19937_64 random(1);
  constexpr int trials = 2000;
  int covered = 0;
  for (int i = 0; i < trials; ++i) {
    const Column column = is_fraction ? bernoulli(constant) : gaussian(constant, 1);
    covered += std::abs(z_when_precise(column, truth, tolerance, random)) < 1.96;
  }
  CHECK_THAT(covered / double{trials}, WithinAbs(0.95, 0.02));  // Four standard errors.
}

TEST_CASE("runs that all agree are not yet precise, unless they start a curve") {
  const auto zeros = [](double runs) { return std::vector<Reading>{{.mean = 0, .count = runs}}; };
  CHECK(excess_error(zeros(64), {0.01}) > 1);
  CHECK(excess_error(zeros(256), {0.01}) < 1);
  CHECK(excess_error(zeros(1e9), {0.01, true}) > 1);
  std::vector<Reading> curve = {
      {.mean = 0, .count = 64}, {.mean = 3, .squares = 64 * 63e-4, .count = 64}, {}};
  CHECK_THAT(excess_error(curve, {0.01, true}), WithinRel(1.0 / 3, 1e-12));
  CHECK(doubled_runs(0, 1000) == 64);
  CHECK(doubled_runs(100, 1000) == 128);
  CHECK(doubled_runs(512, 1000) == 1000);
}

TEST_CASE("five levels find every edge of the full grid that the boundary cuts, for a fifth of its points") {
  // A disc with a thin tail, which slips between the corners of the coarse cells.
  const auto column = [](double x, double y) {
    const double disc = std::hypot(x - 0.35, y - 0.4) - 0.23;
    return x > 0.35 ? std::min(disc, std::abs(y - 0.33 - 0.1 * x * x) - 0.006) : disc;
  };
  const Picture picture = refine(5, column);
  CHECK(picture.size() < 257 * 257 / 5);
  int cut = 0;
  int missed = 0;
  for (int i = 0; i <= 256; ++i) {
    for (int j = 0; j <= 256; ++j) {
      for (const auto& [k, l] : {std::pair(i + 1, j), std::pair(i, j + 1)}) {
        if (k > 256 || l > 256 || (column(i / 256.0, j / 256.0) > 0) == (column(k / 256.0, l / 256.0) > 0))
          continue;
        ++cut;
        missed += !picture.contains({i / 32.0, j / 32.0}) || !picture.contains({k / 32.0, l / 32.0});
      }
    }
  }
  CHECK(cut > 600);
  CHECK(missed == 0);
  for (const auto& [at, value] : refine(2, column)) REQUIRE(picture.contains(at));
}

}  // namespace etasweep::strategy
