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
};

struct SweepOutcome {
  SweepProgress progress;
  bool finished = false;  ///< False if it was stopped with work left.
};

SweepOutcome run_sweep(Workload& workload, Workers& workers, const MasterHooks& hooks, StopToken stop);

}  // namespace etasweep
