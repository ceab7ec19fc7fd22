// Computes bundles in a child process, so that a point which kills its worker can be found and fail alone.
// A sweep does this only once one of its processes has died.
#pragma once

#include <sys/types.h>

#include <optional>

#include "sweep/runner.hpp"

namespace etasweep {

class IsolatedRunner {
 public:
  /// The child is the briefing's `worker_command`, which must call `serve_parent`.
  explicit IsolatedRunner(const Runner& runner) : runner_(runner) {}
  IsolatedRunner(const IsolatedRunner&) = delete;
  IsolatedRunner& operator=(const IsolatedRunner&) = delete;
  ~IsolatedRunner() { end_child(); }

  /// As Runner::run. A task that keeps killing the child fails its point.
  Report run(const Bundle& bundle, StopToken stop);

 private:
  std::optional<Report> attempt(const Bundle& bundle, StopToken stop);
  void start_child();
  void end_child();

  const Runner& runner_;
  pid_t child_ = 0;
  int socket_ = -1;
  int last_status_ = 0;
};

/// The child's side, on its standard input. Returns when the parent hangs up.
void serve_parent(const Models& models);

}  // namespace etasweep
