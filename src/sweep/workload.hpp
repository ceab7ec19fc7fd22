// The work of one invocation: its plans, and the cost of what they lack.
#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "store/pending_plan.hpp"
#include "sweep/scheduler.hpp"

namespace etasweep {

class Workload {
 public:
  Workload(std::vector<PendingPlan> pending_plans, const Models& models);

  /// Can be taken once.
  std::deque<CostedSpan> take_spans() { return std::exchange(spans_, {}); }

  /// Gives a task of the scheduler's its engine, its point and its saved states.
  void fill_in(Task& task) const;

  /// The sorted names of the states that there are now.
  void set_saved_states(std::vector<std::string> names) { saved_states_ = std::move(names); }

  std::vector<PortableHeader> headers() const;

 private:
  std::vector<Plan> plans_;
  std::deque<CostedSpan> spans_;
  std::vector<std::string> saved_states_;
};

/// What one worker may need for one point, with the buffers for its values.
double task_memory_bytes(const Request& request, std::uint32_t runs);

}  // namespace etasweep
