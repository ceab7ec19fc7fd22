#include <fstream>
#include <map>

#include "lease/site.hpp"
#include "store/journal.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"
#include "support/toy_model.hpp"
#include "sweep/master.hpp"
#include "sweep/thread_pool.hpp"

using namespace etasweep;
using testing::ToyModel;

namespace {

Workload whole_workload(const Study& study) {
  PendingPlan pending{.plan = Plan::of(study.header, Recipe::of(study.header))};
  pending.plan.points = study.points;
  pending.plan.runs = study.runs;
  pending.plan.engines = study.engines;
  for (std::uint32_t point = 0; point < study.runs.size(); ++point) {
    pending.remainder.missing.push_back({point, 0, study.runs[point], true});
  }
  return {{pending}, {study.header.model}};
}

struct Swept {
  SweepOutcome outcome;
  std::string frames;
  std::vector<std::string> messages;
};

Swept sweep_on_threads(const Study& study, std::size_t threads, Briefing briefing = {}, StopToken stop = {}) {
  Workload workload = whole_workload(study);
  briefing.studies = workload.headers();
  ThreadPool pool(Runner(briefing, {study.header.model}), threads);
  Swept swept;
  const MasterHooks hooks{.store = [&](std::string_view frames) { swept.frames += frames; },
                          .tell = [&](const std::string& message) { swept.messages.push_back(message); },
                          .saved_states = [&] { return lease::this_site().list(briefing.state_folder); }};
  swept.outcome = run_sweep(workload, pool, hooks, stop);
  return swept;
}

// Each point's statistics, as bytes.
std::map<std::uint32_t, std::string> ensembles_in(const std::string& frames) {
  std::map<std::uint32_t, std::map<std::uint32_t, Block>> blocks;
  JournalReader reader(frames);
  for (auto frame = reader.next(0); frame; frame = reader.next(frame->end)) {
    if (frame->kind != RecordKind::block) continue;
    const auto outcome = from_bytes<Outcome<Block>>(frame->record);
    REQUIRE(blocks[outcome.point].emplace(outcome.content.begin, outcome.content).second);
  }
  std::map<std::uint32_t, std::string> ensembles;
  for (const auto& [point, by_begin] : blocks) {
    RunTree tree;
    for (const auto& [begin, block] : by_begin) tree.add(block);
    ensembles[point] = hash128(to_bytes(tree.fold())).hex();
  }
  return ensembles;
}

}  // namespace

TEST_CASE("any number of threads and any size of task give the same bits") {
  ToyModel model;
  const Study study = model.study({1, 2, 7}, 1003);
  const auto expected = ensembles_in(sweep_on_threads(study, 1).frames);
  REQUIRE(expected.size() == 3);
  model.claimed_run_seconds = GENERATE(1e-9, 1e-3, 1.0);
  const Swept swept = sweep_on_threads(study, GENERATE(2, 7));
  CHECK(swept.outcome.finished);
  CHECK(swept.outcome.progress.runs_done == 3 * 1003);
  CHECK(ensembles_in(swept.frames) == expected);
}

TEST_CASE("a task that throws fails its point, and the sweep goes on") {
  ToyModel model;
  model.failing = {2};
  const Swept swept = sweep_on_threads(model.study({1, 2, 3}, 8), 3);
  CHECK(swept.outcome.finished);
  CHECK(swept.outcome.progress.failed_points == 1);
  CHECK(swept.messages.at(0) == "toy: the point x=2 failed: the toy broke");
  CHECK(ensembles_in(swept.frames).size() == 2);
}

TEST_CASE("when results cannot be stored, the workers stop and the error is passed on") {
  ToyModel model;
  model.slices = 20;
  const Study study = model.study({1}, 40000);
  Workload workload = whole_workload(study);
  ThreadPool pool(Runner({.studies = workload.headers()}, {&model}), 2);
  const MasterHooks hooks{.store = [](std::string_view) { throw IoError("no space"); }};
  CHECK_THROWS_WITH(run_sweep(workload, pool, hooks, {}), "no space");
  CHECK(model.runs_computed < 40000);
}

TEST_CASE("a long run that is stopped goes on from its saved state") {
  ToyModel model;
  model.slices = 400;
  const Study study = model.study({1}, 4);
  const testing::ScratchFolder folder;
  Briefing briefing{.state_folder = folder / "states"};

  std::atomic<bool> stop = false;
  std::thread stopper([&] {
    while (model.slices_computed < 150) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    stop = true;
  });
  const Swept stopped = sweep_on_threads(study, 1, briefing, StopToken(stop));
  stopper.join();
  REQUIRE_FALSE(stopped.outcome.finished);
  const std::filesystem::path state = std::filesystem::directory_iterator(briefing.state_folder)->path();

  const bool damaged = GENERATE(false, true);
  if (damaged) std::ofstream(state, std::ios::app) << 'x';
  const int slices_before = model.slices_computed;
  const Swept resumed = sweep_on_threads(study, 1, briefing);
  CHECK(model.slices_computed == 400 + (damaged ? slices_before : 0));
  CHECK_FALSE(std::filesystem::exists(state));
  model.slices = 1;
  CHECK(ensembles_in(resumed.frames) == ensembles_in(sweep_on_threads(study, 1).frames));
}
