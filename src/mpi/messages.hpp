// The contents of the messages between the master and the other ranks.
#pragma once

#include "sweep/task.hpp"

namespace etasweep::mpi {

struct Orders {
  std::uint64_t threads = 0;
  std::uint32_t round = 0;  ///< Counts the briefings.
  double pulse_seconds = 0;
  Briefing briefing;

  void transfer(Transfer& io) { io(threads, round, pulse_seconds, briefing); }
};

/// A Bundle or a Report.
template <class Content>
struct ForThread {
  std::uint32_t round = 0;
  std::uint64_t thread = 0;
  Content content;

  void transfer(Transfer& io) { io(round, thread, content); }
};

}  // namespace etasweep::mpi
