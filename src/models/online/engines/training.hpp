// What the measures that follow the full learning rule share.
#pragma once

#include <algorithm>
#include <optional>

#include "models/online/engines/measures.hpp"

namespace etasweep::online {

/// An eg above this, or not finite, is a run that has diverged.
inline bool has_diverged(double eg) { return !(eg <= 1e12); }

/// Students that learn at the point's eta, and stop at chosen times to be read one after another.
class Training : public Measurement {
 public:
  bool work(Values& values) final {
    if (!students_->prepare()) return false;
    const std::uint64_t goal = examples_at_stop(stop_);
    if (seen_ < goal) {
      const std::uint64_t now = std::min(goal - seen_, runs_.piece);
      students_->learn(now);
      seen_ += now;
      return false;
    }
    if (finished_[next_run_] == 0) {
      Snapshot student = students_->snapshot(next_run_);
      if (student.T.rows() > 0) {
        drawn_setup_ = runs_.setup;
        drawn_setup_->T = std::move(student.T);
      }
      const OrderParameters state = order_parameters(runs_, std::move(student));
      finished_[next_run_] = read(stop_, next_run_, state, values) ? 1 : 0;
    }
    if (++next_run_ < runs_.count) return false;
    next_run_ = 0;
    ++stop_;
    return std::find(finished_.begin(), finished_.end(), 0) == finished_.end();
  }

  void transfer(Transfer& io) override { io(*students_, seen_, stop_, next_run_, finished_); }

 protected:
  explicit Training(const Runs& runs)
      : runs_(runs),
        students_(make_students(runs, Dynamics::full, std::vector(runs.count, runs.setup.eta))),
        finished_(runs.count) {}

  /// Never falls from one stop to the next.
  virtual std::uint64_t examples_at_stop(std::uint64_t stop) const = 0;

  /// Returns true if the run needs no further stop.
  virtual bool read(std::uint64_t stop, std::size_t run, const OrderParameters& state, Values& values) = 0;

  /// With the teacher's overlaps as they are in the run that is being read.
  const Setup& setup_of_run() const { return drawn_setup_ ? *drawn_setup_ : runs_.setup; }

  const Runs& runs_;

 private:
  std::optional<Setup> drawn_setup_;
  std::unique_ptr<Students> students_;
  std::uint64_t seen_ = 0;
  std::uint64_t stop_ = 0;
  std::uint32_t next_run_ = 0;
  std::vector<std::uint8_t> finished_;
};

}  // namespace etasweep::online
