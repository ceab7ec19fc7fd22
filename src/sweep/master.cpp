#include "sweep/master.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "core/clock.hpp"
#include "store/journal.hpp"
#include "sweep/inheritance.hpp"

namespace etasweep {
namespace {

constexpr double tick_seconds = 0.2;
constexpr double forecast_seconds = 1;
constexpr double longest_sleep = 0.05;

class Master {
 public:
  Master(Workload& workload, Workers& workers, const MasterHooks& hooks)
      : workload_(workload),
        workers_(workers),
        hooks_(hooks),
        scheduler_(workload.take_spans(), workers.size()),
        busy_since_(workers.size()),
        isolates_(hooks.follows_a_death) {
    for (std::size_t worker = workers.size(); worker-- > 0;) idle_.push_back(worker);
    if (const std::size_t adopted = adopt_inherited_tasks(workers, workload, scheduler_); adopted > 0)
      hooks.adopted(adopted);
  }

  SweepOutcome run(StopToken stop) {
    if (const std::string opening = workload_.steer({}); !opening.empty()) store(opening);
    while (true) {
      if (!stopping_ && (stop.requested() || workers_.wants_stop() || error_)) {
        stopping_ = true;
        workers_.stop();
      }
      hand_out();
      if (scheduler_.busy_workers() == 0) break;
      if (std::optional<Delivery> delivery = workers_.receive(longest_sleep)) take(*delivery);
      if (since_tick_.seconds() > tick_seconds) tick();
    }
    if (error_) std::rethrow_exception(error_);
    return {progress(), !scheduler_.has_waiting_work()};
  }

 private:
  void hand_out() {
    for (const std::size_t worker : workers_.take_newcomers()) idle_.push_front(worker);  // Behind our own.
    scheduler_.set_crowd(workers_.crowd());
    while (!stopping_ && !idle_.empty() && scheduler_.has_waiting_work()) {
      Bundle bundle = scheduler_.assign(idle_.back());
      if (bundle.tasks.empty()) return;
      if (std::exchange(states_changed_, false)) workload_.set_saved_states(hooks_.saved_states());
      for (Task& task : bundle.tasks) workload_.fill_in(task);
      bundle.isolated = isolates_;
      workers_.send(idle_.back(), std::move(bundle));
      busy_since(idle_.back()).emplace();
      idle_.pop_back();
    }
  }

  // The worker gets its next bundle before its results are written, so that it does not wait for the disk.
  void take(const Delivery& delivery) {
    const Report& report = delivery.report;
    scheduler_.report(delivery.worker, report.tasks);
    busy_since(delivery.worker).reset();
    if (delivery.fate == Fate::stays) idle_.push_back(delivery.worker);
    states_changed_ = states_changed_ || delivery.fate == Fate::stopped || delivery.fate == Fate::lost;
    isolates_ = isolates_ || delivery.fate == Fate::lost;
    const std::string decisions = workload_.steer(report.frames);
    scheduler_.add(workload_.take_spans());
    hand_out();
    if (!(decisions.empty() ? store(report.frames) : store(decisions + report.frames))) return;
    for (const std::string& path : report.spent_states) discard_file(path);
    for (const std::string& message : report.messages) hooks_.tell(message);
    for (const TaskProgress& task : report.tasks) {
      done_.runs_done += task.runs_done;
      done_.theories_done += task.theory_done;
    }
  }

  std::optional<Stopwatch>& busy_since(std::size_t worker) {
    if (worker >= busy_since_.size()) busy_since_.resize(worker + 1);
    return busy_since_[worker];
  }

  bool store(std::string_view frames) {
    try {
      if (!error_) hooks_.store(frames);
    } catch (const IoError&) {
      error_ = std::current_exception();
    }
    return !error_;
  }

  SweepProgress progress() const {
    SweepProgress now = done_;
    now.elapsed_seconds = clock_.seconds();
    now.failed_points = scheduler_.failed_points();
    double spent = scheduler_.seconds_spent();
    const auto work_done = static_cast<double>(done_.runs_done + done_.theories_done);
    double left = scheduler_.seconds_left() + workload_.work_ahead() * spent / std::max(work_done, 1.0);
    for (std::size_t worker = 0; worker < busy_since_.size(); ++worker) {
      const double elapsed = busy_since_[worker] ? busy_since_[worker]->seconds() : 0;
      const double expected = scheduler_.seconds_of(worker);
      spent += elapsed;
      left += std::abs(expected - elapsed) - expected;  // A bundle that is late is taken to be as late again.
    }
    left = std::max(left, 0.0);
    now.forecast.fraction_done = spent + left > 0 ? spent / (spent + left) : 1;
    now.forecast.seconds_left = left / static_cast<double>(std::max<std::size_t>(
                                           std::min(scheduler_.busy_workers(), workers_.crowd().workers), 1));
    return now;
  }

  void tick() {
    since_tick_ = {};
    hooks_.show(progress());
    if (has_forecast_ && since_forecast_.seconds() < forecast_seconds) return;
    has_forecast_ = true;
    since_forecast_ = {};
    std::string frame;
    append_record(frame, RecordKind::forecast, progress().forecast);
    store(frame);
  }

  Workload& workload_;
  Workers& workers_;
  const MasterHooks& hooks_;
  Scheduler scheduler_;
  std::vector<std::optional<Stopwatch>> busy_since_;
  bool isolates_;
  bool states_changed_ = true;
  std::deque<std::size_t> idle_;
  SweepProgress done_;
  Stopwatch clock_;
  Stopwatch since_tick_;
  Stopwatch since_forecast_;
  bool has_forecast_ = false;
  bool stopping_ = false;
  std::exception_ptr error_;
};

}  // namespace

SweepOutcome run_sweep(Workload& workload, Workers& workers, const MasterHooks& hooks, StopToken stop) {
  return Master(workload, workers, hooks).run(stop);
}

}  // namespace etasweep
