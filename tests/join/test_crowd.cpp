// The real master, leader and members, on simulated hosts whose workers only let time pass.
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <queue>

#include "join/leader.hpp"
#include "join/member.hpp"
#include "support/catch.hpp"
#include "support/simulated_site.hpp"
#include "support/toy_model.hpp"
#include "sweep/master.hpp"

using namespace etasweep;
using joining::Member;
using testing::FileServer;
using testing::SimulatedHost;

namespace {

constexpr double term = 20;
constexpr double seconds_per_operation = 1e-3;  // What the leader waits for the file server.

double uniform(std::uint64_t key) { return static_cast<double>(hash64(to_bytes(key)) >> 11) * 0x1p-53; }

struct Scene {
  std::size_t invocations = 0;
  std::size_t seats = 1;
  std::uint32_t points = 0;
  std::uint32_t runs = 0;
  double run_seconds = 0;
  double first_death = infinity;  // From then on, a member dies every five minutes.
};

// No estimate is right: a point takes between half and twice what its model says.
class Seats final : public Workers {
 public:
  Seats(const Scene& scene, FileServer& server, double slowness)
      : scene_(scene), server_(server), slowness_(slowness) {}

  std::size_t size() const override { return scene_.seats; }
  void stop() override {}

  void send(std::size_t worker, Bundle bundle) override {
    Report report;
    double seconds = 0;
    for (const Task& task : bundle.tasks) {
      if (seconds > bundle.budget_seconds) break;
      const double each = slowness_ * scene_.run_seconds * std::exp2(2 * uniform(task.point) - 1);
      const double groups = std::floor((bundle.budget_seconds - seconds) / (4 * each)) + 1;
      const auto runs = static_cast<std::uint32_t>(std::min<double>(task.end - task.begin, 4 * groups));
      report.tasks.push_back({.runs_done = runs, .run_seconds = static_cast<float>(runs * each)});
      seconds += runs * each;
      runs_computed += runs;
    }
    busy_seconds += seconds;
    under_way_.emplace(server_.now + seconds, Delivery{worker, std::move(report)});
  }

  std::optional<Delivery> receive(double seconds) override {
    pass_time(std::min(server_.now + seconds, next_report()));
    if (next_report() > server_.now) return std::nullopt;
    return std::move(under_way_.extract(under_way_.begin()).mapped());
  }

  double next_report() const { return under_way_.empty() ? infinity : under_way_.begin()->first; }

  std::function<void(double until)> pass_time = [](double) {};
  double busy_seconds = 0;
  std::uint64_t runs_computed = 0;

 private:
  const Scene& scene_;
  FileServer& server_;
  double slowness_;
  std::multimap<double, Delivery> under_way_;
};

struct Guest {
  Guest(const Scene& scene, FileServer& server, std::size_t number)
      : host(server, std::to_string(number), 1000 * uniform(number)),
        seats(scene, server, 1 + 0.3 * uniform(~number)),
        lease(host, "lock", term),
        member(host,
               {.folder = "join",
                .seats = scene.seats,
                .term = term,
                .brief = [this](const joining::Times&, std::size_t) -> Workers& { return seats; }},
               lease) {}

  SimulatedHost host;
  Seats seats;
  lease::Lease lease;
  Member member;
};

struct Figures {
  double seconds = 0;
  double busy = 0;
  double repeated = 0;
  double operations_a_second = 0;
  double writes_a_second = 0;
  double slowest_takeover = 0;
  std::size_t deaths = 0;
};

class Trial {
 public:
  explicit Trial(const Scene& scene) : scene_(scene), next_death_(scene.first_death) {
    for (std::size_t i = 1; i < scene.invocations; ++i) {
      guests_.emplace_back(scene_, server_, i);
      events_.emplace(-0.01 * static_cast<double>(i), i - 1);
    }
    own_.pass_time = [this](double until) { advance(until); };
    host_.before_operation = [this] { advance(server_.now + seconds_per_operation); };
  }

  Figures run() {
    REQUIRE(lease_.try_take(0));
    Workload workload = whole_workload();
    joining::Leader leader(host_,
                           {.folder = "join",
                            .times = {{1.0}},
                            .term = term,
                            .tell =
                                [this](const std::string&) {
                                  figures_.slowest_takeover =
                                      std::max(figures_.slowest_takeover, server_.now - last_death_);
                                  ++figures_.deaths;
                                }},
                           own_);
    const SweepOutcome outcome = run_sweep(workload, leader, {.store = [](std::string_view) {}}, {});
    host_.before_operation = [] {};
    const std::uint64_t wanted = std::uint64_t{scene_.points} * scene_.runs;
    CHECK(outcome.finished);
    CHECK(outcome.progress.runs_done == wanted);

    double busy = own_.busy_seconds;
    std::uint64_t runs = own_.runs_computed;
    for (const Guest& guest : guests_) {
      busy += guest.seats.busy_seconds;
      runs += guest.seats.runs_computed;
    }
    figures_.seconds = server_.now;
    figures_.busy = busy / (server_.now * static_cast<double>(scene_.invocations * scene_.seats));
    figures_.repeated = static_cast<double>(runs - wanted) / static_cast<double>(wanted);
    figures_.operations_a_second = static_cast<double>(server_.metadata_operations) / server_.now;
    figures_.writes_a_second = static_cast<double>(server_.writes) / server_.now;
    return figures_;
  }

 private:
  Workload whole_workload() {
    model_.claimed_run_seconds = scene_.run_seconds;
    std::vector<double> xs(scene_.points);
    std::iota(xs.begin(), xs.end(), 0);
    const Study study = model_.study(xs, scene_.runs);
    PendingPlan pending{.plan = Plan::of(study.header, Recipe::of(study.header))};
    pending.plan.points = study.points;
    pending.plan.runs = study.runs;
    pending.plan.engines = study.engines;
    for (std::uint32_t point = 0; point < scene_.points; ++point)
      pending.remainder.missing.push_back({point, 0, scene_.runs, false});
    return {{pending}, {&model_}};
  }

  // Events are kept by their negated time, so that the earliest is on top.
  void advance(double until) {
    while (!events_.empty() && -events_.top().first <= until) {
      const auto [time, index] = events_.top();
      events_.pop();
      server_.now = std::max(server_.now, -time);
      if (server_.now >= next_death_) {
        last_death_ = server_.now;
        next_death_ += 300;
        continue;
      }
      Guest& guest = guests_[index];
      if (guest.member.step(0) != Member::News::none) FAIL("a member has left a live leader");
      const double exchange = server_.now + guest.member.next_exchange() - guest.host.now();
      events_.emplace(-std::min(exchange + 1e-9, guest.seats.next_report()), index);
    }
    server_.now = std::max(server_.now, until + 1e-9);
    if (server_.now < next_beat_) return;
    next_beat_ = server_.now + lease_.beat_seconds();
    lease_.renew();
  }

  Scene scene_;
  testing::ToyModel model_;
  FileServer server_;
  SimulatedHost beating_{server_, "leader"};
  SimulatedHost host_{server_, "leader"};
  lease::Lease lease_{beating_, "lock", term};
  Seats own_{scene_, server_, 1};
  std::deque<Guest> guests_;
  std::priority_queue<std::pair<double, std::size_t>> events_;
  double next_beat_ = 0;
  double next_death_;
  double last_death_ = 0;
  Figures figures_;
};

}  // namespace

TEST_CASE("two invocations share short or long runs evenly, and repeat none") {
  const double run_seconds = GENERATE(1e-3, 1.0);
  const auto runs = static_cast<std::uint32_t>(run_seconds < 1 ? 2000 : 8);
  const Figures figures =
      Trial({.invocations = 2, .points = 24, .runs = runs, .run_seconds = run_seconds}).run();
  CHECK(figures.busy > 0.9);
  CHECK(figures.repeated == 0);
}

TEST_CASE("the share of a dead member goes to the others within a minute") {
  const Figures figures =
      Trial({.invocations = 3, .points = 24, .runs = 64, .run_seconds = 0.05, .first_death = 5}).run();
  CHECK(figures.deaths == 1);
  CHECK(figures.slowest_takeover < 60);
}

TEST_CASE("a thousand invocations stay busy, and do not swamp the file server", "[.slow]") {
  const double run_seconds = GENERATE(5.0, 0.05);
  const auto runs = static_cast<std::uint32_t>(1200 / run_seconds);  // For about an hour.
  const Figures figures = Trial({.invocations = 1000,
                                 .seats = 4,
                                 .points = 10000,
                                 .runs = runs,
                                 .run_seconds = run_seconds,
                                 .first_death = 100})
                              .run();
  fmt::print(
      "runs of {} s: {:.0f} s in all, {:.1f}% busy, {:.3f}% repeated, {:.0f} metadata operations and {:.0f} "
      "writes "
      "a second, {} deaths taken over within {:.0f} s\n",
      run_seconds, figures.seconds, 100 * figures.busy, 100 * figures.repeated, figures.operations_a_second,
      figures.writes_a_second, figures.deaths, figures.slowest_takeover);
  CHECK(figures.busy > 0.9);
  CHECK(figures.operations_a_second < 200);
  CHECK(figures.deaths >= 10);
  CHECK(figures.slowest_takeover < 60);
}
