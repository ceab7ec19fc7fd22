#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "support/catch.hpp"
#include "sweep/scheduler.hpp"

using namespace etasweep;

namespace {

// How often each point's theory and each of its runs has been reported as done.
struct Ledger {
  std::vector<int> theories;
  std::vector<std::vector<int>> runs;
  std::set<std::uint32_t> failed;
};

// Workers that finish, give back work or fail, in any order.
class Chaos {
 public:
  explicit Chaos(unsigned seed) : random_(seed), workers_(1 + below(9)) {
    for (std::uint32_t point = 0, points = 1 + below(30); point < points; ++point) {
      ledger.theories.push_back(0);
      ledger.runs.emplace_back(below(3) == 0 ? 0 : below(200));
      run_seconds_.push_back(std::pow(10.0F, -static_cast<float>(below(7))));
    }
  }

  // One invocation, which asks for what the ledger lacks. True if it was not stopped.
  bool invoke() {
    ledger.failed.clear();
    Scheduler scheduler(spans(), workers_);
    std::map<std::size_t, Bundle> busy;
    bool stopped = false;
    do {
      stopped = stopped || below(60) == 0;
      for (std::size_t worker = 0; worker < workers_ && !stopped; ++worker) {
        if (busy.contains(worker)) continue;
        Bundle bundle = scheduler.assign(worker);
        for (const Task& task : bundle.tasks) REQUIRE_FALSE(ledger.failed.contains(task.point));
        if (!bundle.tasks.empty()) busy[worker] = std::move(bundle);
      }
      REQUIRE(scheduler.busy_workers() == busy.size());
      if (busy.empty()) break;
      const auto chosen = std::next(busy.begin(), below(static_cast<std::uint32_t>(busy.size())));
      scheduler.report(chosen->first, answer(chosen->second));
      busy.erase(chosen);
    } while (true);
    REQUIRE(scheduler.failed_points() == ledger.failed.size());
    return !scheduler.has_waiting_work();
  }

  Ledger ledger;

 private:
  std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

  std::deque<CostedSpan> spans() {
    std::deque<CostedSpan> wanted;
    for (std::uint32_t point = 0; point < ledger.runs.size(); ++point) {
      const CostedSpan base{.point = point,
                            .run_seconds = run_seconds_[point],
                            .plan = static_cast<std::uint16_t>(point % 2),
                            .log2_group = static_cast<std::uint8_t>(point % 4)};
      const std::vector<int>& runs = ledger.runs[point];
      const std::size_t first = wanted.size();
      for (auto begin = std::find(runs.begin(), runs.end(), 0), end = begin; begin != runs.end();
           begin = std::find(end, runs.end(), 0)) {
        end = std::find(begin, runs.end(), 1);
        wanted.push_back(base);
        wanted.back().begin = static_cast<std::uint32_t>(begin - runs.begin());
        wanted.back().end = static_cast<std::uint32_t>(end - runs.begin());
      }
      if (ledger.theories[point] > 0) continue;
      if (wanted.size() == first) wanted.push_back(base);
      wanted[first].theory_seconds = std::pow(10.0F, -static_cast<float>(below(6)));
    }
    return wanted;
  }

  std::vector<TaskProgress> answer(const Bundle& bundle) {
    std::vector<TaskProgress> progress;
    for (const Task& task : bundle.tasks) {
      if (below(12) == 0) break;
      TaskProgress& done = progress.emplace_back();
      if (below(150) == 0) {
        done.failed = 1;
        ledger.failed.insert(task.point);
        continue;
      }
      if (task.theory && below(10) == 0) break;
      done.theory_done = task.theory ? 1 : 0;
      done.runs_done = below(5) == 0 ? below(task.end - task.begin + 1) : task.end - task.begin;
      done.run_seconds = run_seconds_[task.point] * static_cast<float>(done.runs_done * (1 + below(5)));
      ledger.theories[task.point] += done.theory_done;
      for (std::uint32_t i = 0; i < done.runs_done; ++i) ++ledger.runs[task.point].at(task.begin + i);
    }
    return progress;
  }

  std::mt19937_64 random_;
  std::size_t workers_;
  std::vector<float> run_seconds_;
};

bool counted_once(const Ledger& ledger, std::uint32_t point, bool at_most) {
  const auto once = [&](int count) { return count == 1 || (at_most && count == 0); };
  return once(ledger.theories[point]) &&
         std::all_of(ledger.runs[point].begin(), ledger.runs[point].end(), once);
}

}  // namespace

TEST_CASE("with any order of completions, failures and stops, every task counts exactly once") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Chaos chaos(seed);
    bool finished = false;
    for (int invocation = 0; !finished || !chaos.ledger.failed.empty(); ++invocation) {
      REQUIRE(invocation < 2000);
      finished = chaos.invoke();
      for (std::uint32_t point = 0; point < chaos.ledger.runs.size(); ++point) {
        REQUIRE(counted_once(chaos.ledger, point, !finished || chaos.ledger.failed.contains(point)));
      }
    }
  }
}

TEST_CASE("costly tasks go first and alone, and cheap ones in bundles") {
  std::deque<CostedSpan> spans;
  for (std::uint32_t point = 0; point < 1000; ++point)
    spans.push_back({.point = point, .theory_seconds = point == 700 ? 10 : 1e-3F});
  Scheduler scheduler(spans, 2);
  const Bundle first = scheduler.assign(0);
  REQUIRE(first.tasks.size() == 1);
  CHECK(first.tasks[0].point == 700);
  CHECK(scheduler.assign(1).tasks.size() > 50);
}

TEST_CASE("one large ensemble spreads over all workers, in whole groups") {
  Scheduler scheduler({{.end = 1000, .run_seconds = 0.1F, .log2_group = 3, .ends_ensemble = true}}, 125);
  for (std::uint32_t worker = 0; worker < 125; ++worker) {
    const Task task = scheduler.assign(worker).tasks.at(0);
    REQUIRE(task.begin == 8 * worker);
    REQUIRE(task.ends_ensemble == (worker == 124));
  }
  CHECK_FALSE(scheduler.has_waiting_work());
}

TEST_CASE("the time left follows what was measured, not what the model claimed") {
  Scheduler scheduler({{.end = 1 << 20, .run_seconds = 1e-3F}}, 1);
  const std::uint32_t runs = scheduler.assign(0).tasks.at(0).end;
  scheduler.report(0, {{.runs_done = runs, .run_seconds = 0.01F * static_cast<float>(runs)}});
  CHECK_THAT(scheduler.seconds_left(), WithinRel(0.01 * ((1 << 20) - runs), 1e-5));
}
