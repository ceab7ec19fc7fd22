// The contents of the messages between the master and the other ranks.
#pragma once

#include "sweep/task.hpp"

namespace etasweep::mpi {

struct Orders {
  std::uint64_t threads = 0;
  Briefing briefing;

  void transfer(Transfer& io) { io(threads, briefing); }
};

/// A Bundle or a Report.
template <class Content>
struct ForThread {
  std::uint64_t thread = 0;
  Content content;

  void transfer(Transfer& io) { io(thread, content); }
};

}  // namespace etasweep::mpi
