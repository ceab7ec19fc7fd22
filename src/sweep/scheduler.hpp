// Decides who computes what next. A plain state machine: it has no clock, no threads and no I/O.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <unordered_set>
#include <vector>

#include "sweep/task.hpp"

namespace etasweep {

/// What is left of a point, with the model's estimates of its cost.
struct CostedSpan {
  std::uint32_t point = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  float theory_seconds = 0;  ///< 0 if the theory is not wanted.
  float run_seconds = 0;
  float block_bytes = 0;  ///< The size of one block's statistics.
  std::uint16_t plan = 0;
  std::uint8_t log2_group = 0;
  bool ends_ensemble = false;

  std::uint32_t group() const { return 1U << log2_group; }
};

class Scheduler {
 public:
  Scheduler(std::deque<CostedSpan> spans, std::size_t workers);

  /// Work that has come up since. It waits behind what there is.
  void add(const std::deque<CostedSpan>& spans);

  /// For an idle worker; without tasks if there is nothing to hand out now. Tasks lack their engine and
  /// values.
  Bundle assign(std::size_t worker);

  /// Takes a worker's answer to its bundle. What it did not do is handed out again, unless its point failed.
  void report(std::size_t worker, const std::vector<TaskProgress>& progress);

  /// Workers beyond those that it was made with are guests, whose bundles last longer.
  void set_crowd(Crowd crowd) { crowd_ = crowd; }

  /// A part of a waiting span that a worker has already.
  struct Begun {
    std::size_t worker = 0;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    bool theory = false;
  };

  /// Asks of all waiting work for the first such part, and makes each the bundle of its worker.
  void reserve(const std::function<std::optional<Begun>(const CostedSpan&)>& first_begun);

  bool has_waiting_work() const { return !waiting_.empty(); }
  std::size_t busy_workers() const { return busy_; }
  std::size_t failed_points() const { return failed_.size(); }

  /// Core-seconds of the work that is waiting or under way, by the estimates as corrected so far.
  double seconds_left() const;

  /// The part of that which a worker's bundle makes up.
  double seconds_of(std::size_t worker) const;

  /// Core-seconds that the workers have reported.
  double seconds_spent() const { return spent_; }

 private:
  // The ratio of measured to estimated time, for one kind of work in one study.
  struct Calibration {
    double measured = 0;
    double estimated = 0;
    double outstanding = 0;  // Estimated, of what is waiting or under way.

    double factor() const { return estimated > 0 ? measured / estimated : 1; }
    void record(double measured_seconds, double estimated_seconds);
  };
  struct PlanCalibration {
    Calibration theory;
    Calibration runs;
  };

  std::vector<CostedSpan>& parts_of(std::size_t worker);
  double bundle_seconds(bool for_guest) const;
  CostedSpan cut(CostedSpan& span, double seconds) const;
  double expected_seconds(const CostedSpan& span) const;
  void account(const CostedSpan& span, double sign);
  bool has_failed(const CostedSpan& span) const;

  std::deque<CostedSpan> waiting_;
  std::vector<std::vector<CostedSpan>> under_way_;  // By worker.
  std::vector<PlanCalibration> calibrations_;
  std::unordered_set<std::uint64_t> failed_;
  std::size_t own_workers_;
  Crowd crowd_;
  std::size_t busy_ = 0;
  double spent_ = 0;
};

}  // namespace etasweep
