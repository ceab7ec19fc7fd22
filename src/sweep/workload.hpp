// The work of one invocation: its plans, and the cost of what they lack.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "store/pending_plan.hpp"
#include "sweep/campaign.hpp"
#include "sweep/scheduler.hpp"

namespace etasweep {

class Workload {
 public:
  Workload(std::vector<PendingPlan> pending_plans, const Models& models);

  /// The work that has been asked for since it was last taken.
  std::deque<CostedSpan> take_spans() { return std::exchange(spans_, {}); }

  /// Shows a report's frames to the adaptive studies, which may then ask for more work. Returns the frames
  /// that must go into the journal before those; the first call has the ones that open the studies.
  std::string steer(std::string_view frames);

  /// Of all that has been asked for, with its points; it lists no spans.
  std::pair<std::uint64_t, Remainder> counts() const;

  /// By plan number; null for a plain grid.
  const std::vector<std::unique_ptr<Campaign>>& campaigns() const { return campaigns_; }

  /// The points and runs, counted alike, that adaptive studies are expected to add.
  double work_ahead() const;

  /// Gives a task of the scheduler's its engine, its point and its saved states.
  void fill_in(Task& task) const;

  /// The sorted names of the states that there are now.
  void set_saved_states(std::vector<std::string> names) { saved_states_ = std::move(names); }

  std::vector<PortableHeader> headers() const;

 private:
  void add_spans(std::size_t plan, const std::vector<Span>& spans);
  Engine engine_of(std::size_t plan, std::uint32_t point) const;
  std::vector<double> values_of(std::size_t plan, std::uint32_t point) const;

  std::vector<Plan> plans_;
  std::vector<StudyHeader> headers_;
  std::vector<Remainder> remainders_;
  std::vector<std::unique_ptr<Campaign>> campaigns_;
  std::string unstored_frames_;
  std::deque<CostedSpan> spans_;
  std::vector<std::string> saved_states_;
};

}  // namespace etasweep
