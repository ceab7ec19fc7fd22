// The cores and the memory that this process may use.
#pragma once

#include <cstddef>
#include <vector>

#include "models/study.hpp"

namespace etasweep {

/// By the CPU affinity and the control group's quota.
std::size_t usable_cores();

/// The least of the host's memory and the limits of the process, its control group and its SLURM job.
double usable_memory_bytes();

/// What the hungriest point of the studies needs on one worker.
struct MemoryNeed {
  double bytes = 0;
  const Study* study = nullptr;
  std::size_t row = 0;

  static MemoryNeed of(const std::vector<Study>& studies);

  /// How many such workers fit on this host.
  std::size_t workers_that_fit() const;

  /// Throws InputError, with a hint, if that many do not.
  void require_room_for(std::size_t workers) const;
};

}  // namespace etasweep
