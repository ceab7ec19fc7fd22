#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "store/state_names.hpp"
#include "store/toy_archive.hpp"
#include "support/catch.hpp"

using namespace etasweep;
using testing::fresh_contents;
using testing::ToyArchive;
using testing::ToyInvocation;
using testing::ToyModel;

namespace {

// The theories and the runs computed since the last call.
std::pair<int, int> work_done(const ToyModel& model) {
  return {model.theories_computed.exchange(0), model.runs_computed.exchange(0)};
}

void check_equal_to_rounding(const ToyArchive& grown, const ToyArchive& fresh,
                             const std::vector<std::string>& datasets) {
  for (const std::string& name : datasets) {
    const std::vector<double> got = grown.numbers(name);
    const std::vector<double> expected = fresh.numbers(name);
    REQUIRE(got.size() == expected.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
      CAPTURE(name, i);
      if (!same_value(got[i], expected[i])) CHECK_THAT(got[i], WithinRel(expected[i], 1e-13));
    }
  }
}

}  // namespace

TEST_CASE("new points cost only themselves, and leave no trace of their history") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({2, 4}, 10), {.publishes = GENERATE(false, true)});
  work_done(model);
  archive.run(model.study({1, 4, 8}, 10));
  CHECK(work_done(model) == std::pair(2, 20));
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 2, 4, 8}, 10)));
}

TEST_CASE("more runs are pooled with the stored ones, and fewer change nothing") {
  ToyModel model;
  const auto study = [&, keep = GENERATE(false, true)](std::uint32_t runs) {
    Study made = model.study({1, 6}, runs);
    if (keep) made.header.keep = {"runs"};
    return made;
  };
  const ToyArchive archive(model);
  for (const std::uint32_t runs : {0, 1, 37}) archive.run(study(runs));
  archive.run(study(100), {.bundles = 2});
  CHECK(archive.numbers("runs") == std::vector<double>{37, 37});
  CHECK(archive.numbers("status") == std::vector<double>{0, 0});
  for (const std::uint32_t runs : {100, 5, 0}) archive.run(study(runs));
  CHECK(work_done(model) == std::pair(2, 200));

  const ToyArchive fresh(model);
  fresh.run(study(100));
  check_equal_to_rounding(
      archive, fresh, {"y_theory", "y_mean", "y_sem", "y_count", "diverged", "units_mean", "runs", "status"});
  if (study(0).header.keeps("runs")) {
    for (const char* name : {"y_runs", "y_median", "units_runs"})
      CHECK(archive.contents().at(name) == fresh.contents().at(name));
  }
}

TEST_CASE("an ensemble that grows from powers of two has the bits of a fresh one") {
  ToyModel model;
  const ToyArchive archive(model);
  for (const std::uint32_t runs : {8, 16, 128, 200}) archive.run(model.study({1, 3, 6}, runs));
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 3, 6}, 200)));
}

TEST_CASE("new times join the old ones, and only the job's points are recomputed") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1, 2}, 12, {1, 3}), {.publishes = GENERATE(false, true)});
  work_done(model);
  archive.run(model.study({2}, 4, {2}));
  CHECK(work_done(model) == std::pair(1, 12));
  CHECK(archive.numbers("recorded") == std::vector<double>{1, 0, 1, 1, 1, 1});
  CHECK(std::isnan(archive.numbers("y_mean")[1]));
  CHECK(archive.numbers("y_theory")[2] == 3.5);
  CHECK(archive.summary().complete());

  archive.run(model.study({1, 2}, 12, {3}));
  CHECK(work_done(model) == std::pair(0, 0));
  archive.run(model.study({1, 2}, 12, {2}), {.bundles = 1});
  CHECK(archive.summary().points_done == 1);
  archive.run(model.study({1, 2}, 12, {2}));
  CHECK(work_done(model) == std::pair(1, 12));
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 2}, 12, {1, 2, 3})));
}

TEST_CASE("a failed point keeps its message, and is tried again") {
  ToyModel model;
  model.failing = {2};
  const ToyArchive archive(model);
  archive.run(model.study({1, 2}, 8));
  archive.run(model.study({3}, 8));
  CHECK(archive.numbers("status") == std::vector<double>{1, 2, 1});
  CHECK(archive.summary().failures.at(0).message == "the toy broke");
  model.failing.clear();
  work_done(model);
  archive.run(model.study({1, 2, 3}, 8));
  CHECK(work_done(model) == std::pair(0, 8));
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 2, 3}, 8)));
}

TEST_CASE("a change that would mix unlike data is refused by name, unless it overwrites") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1}, 8));
  const std::string key = GENERATE("seed", "keep", "paired", "network", "engine");
  Study study = model.study({1, 2}, 8);
  if (key == "seed") study.header.seed = 5;
  if (key == "keep") study.header.keep = {"runs"};
  if (key == "paired") study.header.paired = {"x"};
  if (key == "network") study.header.network = {{"x", 1, 2, {1, 2}}};
  if (key == "engine") study.engines = {Engine::direct, Engine::direct};
  CHECK_THROWS_WITH(archive.run(study), ContainsSubstring("toy.yaml: " + key));
  CHECK(archive.paths().journals().empty());
  archive.run(study, {.options = {.overwrite = true}});
  archive.run(study);
  CHECK(archive.contents() == fresh_contents(model, study));
}

TEST_CASE("a new revision renews theory once, and never pools runs with an old one") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1, 2}, 8), {.publishes = GENERATE(false, true)});
  const auto old_means = fresh_contents(model, model.study({1, 2}, 8)).at("y_mean");
  model.declared.revision = 2;
  work_done(model);
  for (int twice = 0; twice < 2; ++twice) archive.run(model.study({1, 2}, 8));
  CHECK(work_done(model) == std::pair(2, 0));
  CHECK(archive.numbers("y_theory")[0] == 2);
  CHECK(archive.numbers("revision") == std::vector<double>{1, 1});
  CHECK(archive.contents().at("y_mean") == old_means);

  archive.run(model.study({1, 2}, 12));
  CHECK(work_done(model) == std::pair(0, 24));
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 2}, 12)));
}

TEST_CASE("a revision of the theory alone leaves the runs to be added to") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1, 2}, 8), {.publishes = GENERATE(false, true)});
  model.declared.revision = 2;
  model.declared.runs_since = 1;
  work_done(model);
  archive.run(model.study({1, 2}, 12));
  CHECK(work_done(model) == std::pair(2, 8));
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 2}, 12)));
}

TEST_CASE("a later release with one more parameter and column takes over an archive and its journal") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1}, 8));
  archive.run(model.study({2}, 8), {.publishes = false});
  const auto old_means = fresh_contents(model, model.study({1, 2}, 8)).at("y_mean");
  const Declaration older = model.declared;
  model.declared.parameters.push_back({.name = "momentum", .default_value = 0.5});
  std::vector<Quantity>& quantities = model.declared.measures[0].quantities;
  quantities.insert(quantities.begin(), Quantity{.name = "novel"});
  work_done(model);
  archive.run(model.study({1, 2}, 8));
  CHECK(work_done(model) == std::pair(0, 0));
  CHECK(archive.numbers("momentum") == std::vector<double>{0.5, 0.5});
  CHECK(archive.contents().at("y_mean") == old_means);

  model.declared = older;
  archive.run(model.study({3}, 8));
  CHECK(archive.numbers("momentum") == std::vector<double>{0.5, 0.5, 0.5});
  CHECK(archive.contents().contains("novel_mean"));
}

TEST_CASE("an archive and its journal are summarised and published without their model") {
  const ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1, 7}, 8));
  archive.run(model.study({1, 7, 8}, 16), {.publishes = false});
  CHECK(summarise(load_catalog(archive.paths(), {})).at(0).points_done == 3);
  {
    Publisher publisher(archive.paths().archive(), {});
    publisher.publish(publisher.load());
  }
  CHECK(archive.numbers("runs") == std::vector<double>{16, 16, 16});
  CHECK(archive.contents().at("y_theory") ==
        fresh_contents(model, model.study({1, 7, 8}, 16)).at("y_theory"));
}

TEST_CASE("shards cover each point once, and merge into the unsplit result") {
  ToyModel model;
  const Study study = model.study({1, 2, 3, 4, 5, 6, 7, 8}, 20);
  const auto expected = fresh_contents(model, study);
  const ToyArchive whole(model);
  whole.run(model.study({2, 3, 7}, 20));
  work_done(model);
  const ToyArchive first(model);
  const ToyArchive second(model);
  first.run(study, {.options = {.shard = {0, 2}, .base = whole.paths().archive()}});
  second.run(study, {.options = {.shard = {1, 2}, .base = whole.paths().archive()}, .publishes = false});
  CHECK(work_done(model) == std::pair(5, 100));
  CHECK(first.summary().points + second.summary().points == 8);
  for (int twice = 0; twice < 2; ++twice) whole.merge({&first, &second, &first});
  CHECK(whole.contents() == expected);
}

TEST_CASE("merging keeps the larger ensemble and unfinished work, and refuses unlike data") {
  ToyModel model;
  const ToyArchive small(model);
  const ToyArchive large(model);
  small.run(model.study({1, 2}, 8));
  large.run(model.study({2}, 64));
  large.run(model.study({3}, 64), {.bundles = 2});
  const ToyArchive merged(model);
  merged.merge(GENERATE(false, true) ? std::vector{&small, &large} : std::vector{&large, &small});
  CHECK(merged.numbers("runs") == std::vector<double>{8, 64, 0});
  CHECK(merged.summary().runs_done == 8 + large.summary().runs_done);

  Study reseeded = model.study({4}, 8);
  reseeded.header.seed = 1;
  const ToyArchive unlike(model);
  unlike.run(reseeded);
  CHECK_THROWS_WITH(merged.merge({&unlike}), ContainsSubstring("seed is 1, but was 0"));
}

TEST_CASE("another job between a stop and its resumption costs the stopped ensemble nothing") {
  ToyModel model;
  const Study large = model.study({1}, 200);
  const ToyArchive archive(model);
  archive.run(large, {.bundles = 4, .publishes = GENERATE(false, true)});
  const int finished = work_done(model).second;
  REQUIRE(finished > 8);
  const std::vector<Study> between = {model.study({1}, 0), model.study({1}, 5), model.study({2}, 4, {7})};
  const Study& other = between[GENERATE(0, 1, 2)];
  for (int twice = 0; twice < 2; ++twice) archive.run(other);
  CHECK(archive.summary().points_done == 1);
  work_done(model);
  archive.run(large);
  CHECK(work_done(model) == std::pair(0, 200 - finished));

  const ToyArchive unbroken(model);
  unbroken.run(large);
  unbroken.run(other);
  CHECK(archive.contents() == unbroken.contents());
}

TEST_CASE("a saved state is needless only once its runs are finished") {
  ToyModel model;
  const Study study = model.study({1, 2}, 8);
  const ToyArchive archive(model);
  archive.run(model.study({1}, 4));
  const std::string finished = state_name(study.request(0), 0, 4);
  const std::string not_asked_for_now = state_name(study.request(0), 4, 4);
  const std::string of_no_point = state_name(study.request(1), 4, 4);
  std::vector names = {finished, not_asked_for_now, of_no_point};
  std::ranges::sort(names);
  const std::vector<std::string> needless = needless_states(load_catalog(archive.paths(), {&model}), names);
  std::erase(names, not_asked_for_now);
  CHECK(needless == names);
}

TEST_CASE("a larger ensemble wins a merge even if it is unfinished or unpublished") {
  ToyModel model;
  const Study study = model.study({1}, 200);
  const ToyArchive small(model);
  const ToyArchive large(model);
  small.run(model.study({1}, 5));
  work_done(model);
  large.run(study, GENERATE(false, true) ? ToyInvocation{.bundles = 4} : ToyInvocation{.publishes = false});
  const ToyArchive merged(model);
  merged.merge(GENERATE(false, true) ? std::vector{&small, &large} : std::vector{&large, &small});
  merged.run(study);
  CHECK(work_done(model) == std::pair(1, 200));
  CHECK(merged.contents() == fresh_contents(model, study));
}

TEST_CASE("a stopped overwrite goes on, and a finished one starts afresh") {
  ToyModel model;
  Study study = model.study({1, 2}, 40);
  const ToyArchive archive(model);
  archive.run(study);
  study.header.seed = 1;
  work_done(model);
  archive.run(study, {.options = {.overwrite = true}, .bundles = 3, .publishes = GENERATE(false, true)});
  REQUIRE_FALSE(archive.summary().complete());
  for (int twice = 0; twice < 2; ++twice) {
    archive.run(study, {.options = {.overwrite = true}});
    CHECK(work_done(model) == std::pair(2, 80));
  }
  CHECK(archive.contents() == fresh_contents(model, study));
}

TEST_CASE("a time that no run has reached is forgotten") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1}, 8, {1, 2}));
  archive.run(model.study({1, 2}, 8, {1, 1e9}), {.bundles = 0, .publishes = GENERATE(false, true)});
  const std::vector<double> meant = GENERATE(std::vector<double>{1, 2}, std::vector<double>{1, 2, 9});
  archive.run(model.study({2}, 8, meant));

  const ToyArchive expected(model);
  expected.run(model.study({1}, 8, {1, 2}));
  expected.run(model.study({2}, 8, meant));
  for (const char* name : {"t", "y_mean", "recorded"})
    CHECK(archive.contents().at(name) == expected.contents().at(name));
}

TEST_CASE("more runs cost only themselves after another point has brought a new time") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1}, 20));
  archive.run(model.study({2}, 4, {9}));
  work_done(model);
  archive.run(model.study({1}, 21));
  CHECK(work_done(model) == std::pair(0, 1));
}

TEST_CASE("a shard's new points get the earlier times of the job's other points") {
  ToyModel model;
  const ToyArchive whole(model);
  whole.run(model.study({1}, 8, {1, 2}));
  std::deque<ToyArchive> shards;
  std::vector<const ToyArchive*> inputs;
  for (std::uint32_t index = 0; index < 4; ++index) {
    inputs.push_back(&shards.emplace_back(model));
    shards.back().run(model.study({1, 2, 3, 4, 6}, 8, {3}),
                      {.options = {.shard = {index, 4}, .base = whole.paths().archive()}});
  }
  whole.merge(inputs);
  CHECK(whole.contents() == fresh_contents(model, model.study({1, 2, 3, 4, 6}, 8)));
}

TEST_CASE("any history of jobs, stops and merges ends in the result of a fresh run") {
  const unsigned seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto some_of = [&](std::vector<double> values) {
    const double kept = values[random() % values.size()];
    std::erase_if(values, [&](double value) { return value != kept && random() % 2 == 0; });
    return values;
  };
  ToyModel model;
  const ToyArchive archive(model);
  for (int step = 0; step < 6; ++step) {
    const std::vector<double> xs = some_of({1, 2, 6});
    const std::vector<double> times = some_of({1, 2, 3});
    const Study study = model.study(xs, random() % 4 * 23, times);
    const ToyInvocation invocation{.bundles = static_cast<int>(random() % 12),
                                   .publishes = random() % 3 != 0};
    if (random() % 3 != 0) {
      archive.run(study, invocation);
      continue;
    }
    const ToyArchive other(model);
    other.run(study, {.bundles = invocation.bundles});
    archive.merge({});
    archive.merge({&other});
  }
  const Study whole = model.study({1, 2, 6}, 80);
  archive.run(whole);
  const ToyArchive fresh(model);
  fresh.run(whole);
  check_equal_to_rounding(archive, fresh,
                          {"t", "y_theory", "y_mean", "y_sem", "y_count", "diverged", "units_mean", "runs",
                           "status", "recorded"});
  CHECK_FALSE(archive.contents().contains("unfinished"));
}
