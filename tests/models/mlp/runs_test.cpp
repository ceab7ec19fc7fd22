// A run's bits depend on nothing but its point and its number.
#include <cmath>

#include "models/mlp/engine/simulation.hpp"
#include "models/mlp/model.hpp"
#include "support/point_study.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::testing {
namespace {

struct Example {
  std::string measure;
  Settings settings;
};

// Between them they take every path: sizes that fill no block, and batches of several passes.
std::vector<Example> examples() {
  const std::string file = ETASWEEP_TESTS_DIR "/reference/data/few.csv";
  return {
      {"curve", {{"data", file}, {"K", "19"}, {"eta", "0.4"}, {"momentum", "0.5"}, {"schedule", "1/(1+t)"}}},
      {"curve",
       {{"N", "3"},
        {"K", "3"},
        {"depth", "2"},
        {"eta", "0.1"},
        {"batch_size", "53"},
        {"noise", "0.3"},
        {"loss", "cross_entropy"},
        {"activation", "gelu"},
        {"test_size", "20"}}},
      {"curve",
       {{"N", "2"},
        {"alpha", "30"},
        {"K", "2"},
        {"eta", "0.1"},
        {"batch_size", "50"},
        {"sampling", "shuffle"},
        {"optimizer", "adamw"},
        {"weight_decay", "0.1"},
        {"activation", "hermite2"},
        {"test_size", "9"}}},
      {"critical",
       {{"data", file}, {"K", "5"}, {"activation", "relu"}, {"batch_size", "2"}, {"t_max", "10"}}},
  };
}

PointStudy study_of(const Example& example, std::vector<double> times = {0, 1, 4}) {
  if (example.measure != "curve") times.clear();
  return {mlp_model(), example.measure, example.settings, times};
}

TEST_CASE("runs have the same bits at every vector width") {
  for (const Example& example : examples())
    check_same_on_all_targets([&] { return study_of(example).runs(Engine::direct, 1).data(); });
}

TEST_CASE("a run that is saved and restored at every chance has the bits of an unbroken one") {
  for (const Example& example : examples()) {
    const PointStudy study = study_of(example);
    const Request request = study.request(Engine::direct);
    Values cut(study.header.run_layout(study.point), 1);
    const auto begin = [&] { return mlp::make_simulation(request, 1, 1, 1); };
    int slices = 0;
    for (auto simulation = begin(); !simulation->advance(cut); ++slices) {
      const std::string state = to_bytes(*simulation);
      simulation = begin();
      Transfer::reading(state)(*simulation);
    }
    CHECK(slices > 30);
    CHECK(std::isfinite(cut.of(example.measure == "curve" ? "sharpness" : "eta_c").back()));
    CHECK(same_bits(cut.row(0), study.runs(Engine::direct, 2).row(1)));
  }
}

TEST_CASE("what a run gives at one time does not depend on the other times") {
  for (const Example& example : examples()) {
    if (example.measure != "curve") continue;
    Values all = study_of(example).runs(Engine::direct, 1),
           last = study_of(example, {4}).runs(Engine::direct, 1);
    for (const char* name : {"et", "eg", "et_peak", "sharpness"})
      CHECK(same_bits(all.of(name).last(1), last.of(name)));
  }
}

}  // namespace
}  // namespace etasweep::testing
