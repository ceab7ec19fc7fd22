// The cores and the memory that this process may use.
#pragma once

#include <cstddef>

namespace etasweep {

/// By the CPU affinity and the control group's quota.
std::size_t usable_cores();

/// The least of the host's memory, less a share for the system, and the limits of the control group and the
/// SLURM job. All our processes on the host share it.
double usable_memory_bytes();

/// Of this process, as `ulimit -v` counts it.
struct AddressSpace {
  double limit = 0;
  double unused = 0;  ///< Mapped, as libraries are, but not resident.
};

AddressSpace address_space();

}  // namespace etasweep
