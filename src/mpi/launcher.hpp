// What a launcher has left in the environment. Starting MPI takes a third of a second, so a process that no
// launcher started never does.
#pragma once

#include <optional>

namespace etasweep::mpi {

bool launched_with_mpi();

/// Whether srun started several copies of us without the means to find each other.
bool launched_without_mpi();

/// True for all but the first of the processes that a launcher started. They leave the talking to the first.
bool is_follower();

/// A whole number from the environment.
std::optional<long> environment_number(const char* name);

}  // namespace etasweep::mpi
