#include <algorithm>
#include <etasweep/etasweep.hpp>
#include <numeric>
#include <stdexcept>

#include "support/catch.hpp"

namespace {

using Shape = std::vector<std::size_t>;

etasweep::Setup batch_curve() {
  return {.model = "batch",
          .measure = "curve",
          .params = {{"alpha", 1.5}, {"eta", 0.1}, {"N", 40}, {"noise", 0}, {"teacher", "sign"}},
          .times = {10, 0, 3},
          .seed = 18446744073709551615U};
}

}  // namespace

TEST_CASE("theory comes with its sorted times") {
  const etasweep::Results results = etasweep::theory(batch_curve());
  CHECK(results.at("t").values == std::vector<double>{0, 3, 10});
  CHECK(results.at("eg_theory").shape == Shape{3});
  // The student starts at zero, where its error is half the mean square of the teacher's ±1.
  CHECK_THAT(results.at("eg_theory").values[0], WithinRel(0.5, 1e-12));
}

TEST_CASE("a run's values depend on its number alone") {
  const etasweep::Array all = etasweep::simulate(batch_curve(), 70).at("eg");
  const etasweep::Array some = etasweep::simulate(batch_curve(), 5, 61).at("eg");
  REQUIRE(all.shape == Shape{70, 3});
  REQUIRE(some.shape == Shape{5, 3});
  CHECK(std::equal(some.values.begin(), some.values.end(), all.values.begin() + 61 * 3));
  CHECK(all.values[2] != all.values[5]);
}

TEST_CASE("an ensemble is the statistics of its runs") {
  etasweep::Setup setup = batch_curve();
  setup.times = {5};
  setup.keep = {"runs"};
  std::vector<double> runs = etasweep::simulate(setup, 9).at("eg").values;
  std::sort(runs.begin(), runs.end());
  const etasweep::Results results = etasweep::ensemble(setup, 9);
  CHECK_THAT(results.at("eg_mean").values[0],
             WithinRel(std::accumulate(runs.begin(), runs.end(), 0.0) / 9, 1e-13));
  CHECK(results.at("eg_median").values[0] == runs[4]);
  CHECK(results.at("diverged").values[0] == 0);
}

TEST_CASE("a network's matrices keep their rows and columns") {
  const etasweep::Array overlaps{.shape = {2, 3}, .values = {0.1, 0.2, 0.3, 0.0, 0.15, 0.05}};
  const etasweep::Results results = etasweep::theory({.model = "online",
                                                      .measure = "curve",
                                                      .params = {{"eta", 0.5}, {"K", 2}, {"M", 3}},
                                                      .times = {0},
                                                      .network = {{"R0", overlaps}},
                                                      .keep = {"overlaps"}});
  CHECK(results.at("R_full_theory").shape == Shape{1, 2, 3});
  for (std::size_t i = 0; i < 6; ++i) {
    CHECK_THAT(results.at("R_full_theory").values[i], WithinAbs(overlaps.values[i], 1e-14));
  }
}

TEST_CASE("a bad setup is refused as a job file would be") {
  etasweep::Setup setup = batch_curve();
  CHECK_THROWS_AS(etasweep::ensemble(setup, 0), std::invalid_argument);
  CHECK_THROWS_AS(etasweep::simulate(setup, 2, 4294967295U), std::invalid_argument);
  setup.params["etta"] = 1;
  CHECK_THROWS_WITH(etasweep::theory(setup),
                    ContainsSubstring("did you mean 'eta'") && !ContainsSubstring("setup:"));

  setup = batch_curve();
  setup.params["eta"] = "[0.1, 0.2]";
  CHECK_THROWS_AS(etasweep::theory(setup), std::invalid_argument);
  setup = batch_curve();
  setup.network["R0"] = {.shape = {2, 2}, .values = {1, 2, 3}};
  CHECK_THROWS_WITH(etasweep::theory(setup), ContainsSubstring("its 3 values"));
}

TEST_CASE("the models are listed with their measures") {
  const std::vector<std::string> measures = etasweep::models().at("batch");
  CHECK(std::count(measures.begin(), measures.end(), "stopping") == 1);
  CHECK(etasweep::version().starts_with("1."));
}
