// The efficiency of the real scheduler on a simulated cluster: the share of all workers' time, from the first
// bundle to the last report, that is spent computing.
//
//   cluster_simulator JOB WORKERS SECONDS_PER_MESSAGE SECONDS_PER_BYTE
//
// The master serves one report at a time, at the given costs. No estimate is right: each point takes between
// a third and three times what its model says, and the workers differ in speed by up to 30%. A search
// gets made-up results, and the CPU time of its real decisions is added to the master's.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <queue>

#include "job_workload.hpp"
#include "made_up_results.hpp"

namespace {

using namespace etasweep;

constexpr double network_seconds = 5e-5;  // One way.
constexpr double polling_share = 0.02;    // A waiting rank sleeps for this share of its wait so far.

double uniform(std::uint64_t key) { return static_cast<double>(hash64(to_bytes(key)) >> 11) * 0x1p-53; }

struct Arrival {
  double time;
  std::size_t worker;

  bool operator<(const Arrival& other) const { return time > other.time; }
};

class Cluster {
 public:
  Cluster(Workload& workload, std::size_t workers, double per_message, double per_byte)
      : workload_(workload),
        campaign_(workload.campaigns().front().get()),
        scheduler_(take_spans(), workers),
        reports_(workers),
        reported_at_(workers),
        per_message_(per_message),
        per_byte_(per_byte) {
    for (std::size_t worker = 0; worker < workers; ++worker) idle_.push_back(worker);
  }

  void run() {
    for (hand_out(); !arrivals_.empty(); hand_out()) {
      const Arrival arrival = arrivals_.top();
      arrivals_.pop();
      now_ = std::max(now_, arrival.time);
      serve(per_message_ / 2 + per_byte_ * reports_[arrival.worker].bytes);
      scheduler_.report(arrival.worker, reports_[arrival.worker].tasks);
      idle_.push_back(arrival.worker);
      if (campaign_ != nullptr) steer(reports_[arrival.worker].frames);
    }
    const double core_seconds = scheduler_.seconds_spent();
    fmt::print(R"({{"efficiency": {}, "seconds": {}, "core_hours": {}, "master_load": {}}})"
               "\n",
               core_seconds / (now_ * static_cast<double>(reports_.size())), now_, core_seconds / 3600,
               master_busy_ / now_);
  }

 private:
  struct Work {
    std::vector<TaskProgress> tasks;
    double seconds = 0;
    double bytes = 0;
    std::string frames;
  };

  std::deque<CostedSpan> take_spans() {
    std::deque<CostedSpan> spans = workload_.take_spans();
    for (const CostedSpan& span : spans) {
      points_.resize(std::max<std::size_t>(points_.size(), span.point + 1));
      points_[span.point] = span;
    }
    return spans;
  }

  void steer(const std::string& frames) {
    const std::clock_t start = std::clock();
    const std::string decisions = workload_.steer(frames);
    scheduler_.add(take_spans());
    serve(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC +
          per_byte_ * static_cast<double>(decisions.size()));
  }

  void serve(double seconds) {
    now_ += seconds;
    master_busy_ += seconds;
  }

  void hand_out() {
    while (!idle_.empty() && scheduler_.has_waiting_work()) {
      const std::size_t worker = idle_.back();
      idle_.pop_back();
      const Bundle bundle = scheduler_.assign(worker);
      serve(per_message_ / 2 + per_byte_ * 256 * static_cast<double>(bundle.tasks.size()));
      const double overslept = std::clamp(polling_share * (now_ - reported_at_[worker]), 2e-5, 0.02);
      reports_[worker] = compute(bundle, 1 + 0.3 * uniform(~worker));
      arrivals_.push({now_ + overslept + reports_[worker].seconds + 2 * network_seconds, worker});
      reported_at_[worker] = now_ + overslept + reports_[worker].seconds;
    }
  }

  // As a real worker does, it returns at the first end of a group after its budget.
  Work compute(const Bundle& bundle, double slowness) const {
    Work work;
    for (Task task : bundle.tasks) {
      if (work.seconds > bundle.budget_seconds) break;
      const CostedSpan& point = points_[task.point];
      const double error = slowness * std::pow(3.0, 2 * uniform(task.point) - 1);
      TaskProgress& done = work.tasks.emplace_back(TaskProgress{.theory_done = task.theory});
      if (task.theory) done.theory_seconds = static_cast<float>(error * point.theory_seconds);
      const double group_seconds = error * point.run_seconds * point.group();
      const double groups = std::max(
          0.0, std::ceil((bundle.budget_seconds - work.seconds - done.theory_seconds) / group_seconds));
      done.runs_done =
          static_cast<std::uint32_t>(std::min<double>(task.end - task.begin, groups * point.group()));
      done.run_seconds = static_cast<float>(error * point.run_seconds * done.runs_done);
      work.seconds += done.theory_seconds + done.run_seconds;
      const int blocks = done.runs_done == task.end - task.begin ? 1 : std::popcount(done.runs_done);
      work.bytes += point.block_bytes * (blocks + (task.theory ? 1.0 / 3 : 0));
      if (campaign_ == nullptr) continue;
      workload_.fill_in(task);
      work.frames += made_up_results(campaign_->study().header, task, done);
    }
    return work;
  }

  Workload& workload_;
  const Campaign* campaign_;
  std::deque<CostedSpan> points_;
  Scheduler scheduler_;
  std::vector<Work> reports_;
  std::vector<double> reported_at_;
  std::vector<std::size_t> idle_;
  std::priority_queue<Arrival> arrivals_;
  double per_message_;
  double per_byte_;
  double now_ = 0;
  double master_busy_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5)
    throw InputError("usage: cluster_simulator JOB WORKERS SECONDS_PER_MESSAGE SECONDS_PER_BYTE");
  Workload workload = job_workload(argv[1]);
  Cluster(workload, std::stoul(argv[2]), std::stod(argv[3]), std::stod(argv[4])).run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
