// One invocation of a sweep, from its studies to the published archive. It neither prints nor exits.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mpi/world.hpp"
#include "store/store.hpp"
#include "sweep/master.hpp"

namespace etasweep {

/// Where a sweep's words go.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Whole lines on what is going on.
  virtual void inform(const std::string& lines) = 0;

  /// One line on something that has gone wrong.
  virtual void warn(const std::string& line) = 0;

  /// One line from a worker, of which there may be very many.
  virtual void report_failure(const std::string& line) = 0;

  virtual void show(const SweepProgress& progress) = 0;
};

struct SweepOptions {
  std::string archive;
  StoreOptions store;
  std::optional<long> threads;
  Invocation invocation;  ///< The sweep adds its ranks, threads and jobs.
  bool joins = false;     ///< Whether to work with another writer of the archive, rather than be refused.
  std::vector<std::string> worker_command;  ///< See IsolatedRunner.
};

struct SweepResult {
  bool stopped = false;  ///< The same invocation again goes on from here.
  std::size_t failed_points = 0;
  double seconds = 0;
  bool lost_ranks = false;  ///< MPI can then be ended only by aborting.
};

struct Sweep {
  /// Called once the workers are ready to be dismissed, should it throw.
  std::function<std::vector<Study>()> read_studies;
  SweepOptions options;
  const Models& models;
  Observer& observer;
  StopToken stop;

  /// On the threads of this process.
  SweepResult run_alone() const;

  /// On rank 0, while the others are in mpi::serve.
  SweepResult run_on(mpi::World& world) const;
};

}  // namespace etasweep
