// The master's loop: the same for threads and for ranks.
#pragma once

#include <functional>

#include "core/stop.hpp"
#include "sweep/workload.hpp"

namespace etasweep {

struct SweepProgress {
  Forecast forecast;
  double elapsed_seconds = 0;
  std::uint64_t runs_done = 0;
  std::uint64_t theories_done = 0;
  std::size_t failed_points = 0;
};

struct MasterHooks {
  /// Stores journal frames. If it throws, the workers are stopped, and then the exception is passed on.
  std::function<void(std::string_view)> store;
  std::function<void(const std::string&)> tell = [](const std::string&) {};
  /// Called about five times a second.
  std::function<void(const SweepProgress&)> show = [](const SweepProgress&) {};
  /// The sorted names of the saved states. Asked at the start, and again when a worker may have left one.
  std::function<std::vector<std::string>()> saved_states = [] { return std::vector<std::string>(); };
  /// Told how many tasks go on from an earlier master, if any do.
  std::function<void(std::size_t)> adopted = [](std::size_t) {};
  /// Whether a process of this sweep has died before, perhaps of a point that is still to be computed.
  bool follows_a_death = false;
};

struct SweepOutcome {
  SweepProgress progress;
  bool finished = false;  ///< False if it was stopped with work left.
};

SweepOutcome run_sweep(Workload& workload, Workers& workers, const MasterHooks& hooks, StopToken stop);

}  // namespace etasweep
