// The bits of the sgd model. Its values are tested from Python, against NumPy and PyTorch.
#include <cmath>
#include <fstream>

#include "models/sgd/engines/simulation.hpp"
#include "models/sgd/model.hpp"
#include "support/catch.hpp"
#include "support/point_study.hpp"
#include "support/scratch_folder.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::testing {
namespace {

const std::string table = ETASWEEP_TESTS_DIR "/reference/data/train.csv";
const std::string other_table = ETASWEEP_TESTS_DIR "/reference/data/test.csv";

struct Case {
  Engine engine;
  Settings settings;
};

const Case cases[] = {
    {Engine::reduced, {{"N", "11"}, {"spectrum_exponent", "1"}, {"noise", "0.2"}}},
    {Engine::direct, {{"N", "300"}, {"spectrum_exponent", "2"}, {"noise", "0.2"}}},
    {Engine::direct, {{"N", "11"}, {"alpha", "0.7"}, {"sampling", "shuffle"}, {"optimizer", "nesterov"}}},
    {Engine::direct, {{"N", "5"}, {"alpha", "3"}, {"sampling", "replace"}}},
    {Engine::direct, {{"data", table}, {"test_data", other_table}, {"standardize", "unit"}}},
};

Settings with(Settings settings, const Settings& more) {
  settings.insert(more.begin(), more.end());
  settings.insert({{"batch_size", "5"}, {"momentum", "0.5"}});
  return settings;
}

// Cuts two runs into tiny slices, and after each moves them to a new simulation on the next SIMD target.
Values interrupted_runs(const PointStudy& study, Engine engine) {
  const Request request = study.request(engine);
  Values values(study.header.run_layout(study.point), 2);
  std::string state;
  for (std::size_t cut = 0;; ++cut) {
    const OnTarget target(simd_targets()[cut % simd_targets().size()]);
    const auto simulation = sgd::make_simulation(request, 0, 2, 700);
    if (cut > 0) Transfer::reading(state)(*simulation);
    if (simulation->advance(values)) {
      CHECK(cut > 2);
      return values;
    }
    state = to_bytes(*simulation);
  }
}

TEST_CASE("runs have the same bits however they are cut, and at whatever vector width they go on") {
  for (const auto& [engine, settings] : cases) {
    const PointStudy studies[] = {
        {sgd_model(),
         "curve",
         with(settings, {{"eta", "0.02"}, {"optimizer", "adam"}, {"schedule", "1/(1 + t/batch_size)"}}),
         {0, 3, 20}},
        {sgd_model(), "stability", with(settings, {{"eta", "0.05"}, {"horizon", "10"}})},
        {sgd_model(), "critical", with(settings, {{"horizon", "4"}})}};
    for (const PointStudy& study : studies) {
      INFO(study.header.measure << " at " << study.point.identity());
      Values whole = study.runs(engine, 2);
      CHECK(std::isfinite(whole.data()[0]));
      CHECK(same_bits(interrupted_runs(study, engine).data(), whole.data()));
      CHECK(same_bits(study.runs(engine, 1, 1).row(0), whole.row(1)));
    }
  }
}

TEST_CASE("a run's errors at one time do not depend on the other times") {
  std::vector<double> all(40);
  for (std::size_t t = 0; t < all.size(); ++t) all[t] = static_cast<double>(t);
  for (const auto& [engine, settings] : cases) {
    Values one = PointStudy(sgd_model(), "curve", with(settings, {{"eta", "0.02"}}), {37}).runs(engine, 1);
    Values many = PointStudy(sgd_model(), "curve", with(settings, {{"eta", "0.02"}}), all).runs(engine, 1);
    CHECK(one.of("eg")[0] == many.of("eg")[37]);
    CHECK(one.of("et")[0] == many.of("et")[37]);
  }
}

TEST_CASE("a worker that finds other numbers at the path refuses them") {
  const ScratchFolder folder;
  for (const bool after_the_check : {false, true}) {
    const std::string path = folder / (after_the_check ? "late.csv" : "early.csv");
    std::ofstream(path) << "1,2\n3,4\n";
    const PointStudy study(sgd_model(), "curve", {{"data", path}, {"eta", "0.1"}}, {1});
    if (after_the_check) CHECK(sgd_model().check(study.request()).empty());
    std::ofstream(path) << "1,2\n3,4.5\n";
    CHECK_THROWS_AS(study.theory(), InputError);
    CHECK_THROWS_AS(study.runs(Engine::direct, 1), InputError);
  }
}

TEST_CASE("theory has the same bits at every vector width") {
  const PointStudy studies[] = {
      {sgd_model(),
       "curve",
       {{"N", "60"}, {"spectrum_exponent", "1"}, {"eta", "0.1"}, {"noise", "1"}},
       {2, 9000}},
      {sgd_model(), "curve", with({{"data", table}, {"test_data", other_table}, {"eta", "0.02"}}, {}), {6}},
      {sgd_model(), "stability", with({{"data", table}, {"eta", "0.02"}}, {})}};
  for (const PointStudy& study : studies) check_same_on_all_targets([&] { return study.theory().data(); });
}

}  // namespace
}  // namespace etasweep::testing
