// Computes bundles: the only place where the sweep calls a model's theory and engines.
#pragma once

#include "core/stop.hpp"
#include "sweep/task.hpp"

namespace etasweep {

class Runner {
 public:
  Runner(Briefing briefing, const Models& models);

  /// May be called from several threads. What a model throws fails that task's point, and no other.
  Report run(const Bundle& bundle, StopToken stop) const;

  /// The report on a task whose point has failed for a reason that only the caller could see.
  Report fail(const Task& task, const std::string& reason) const;

  const Briefing& briefing() const { return briefing_; }

 private:
  Briefing briefing_;
  std::vector<StudyHeader> studies_;
};

}  // namespace etasweep
