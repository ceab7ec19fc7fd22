// What a launcher has left in the environment. Starting MPI takes a third of a second, so a process that no
// launcher started never does.
#pragma once

#include <optional>
#include <string>

namespace etasweep::mpi {

bool launched_with_mpi();

/// Whether srun started several copies of us without the means to find each other.
bool launched_without_mpi();

/// What is wrong if MPI gives us another rank or size than the launcher did; else empty.
std::string launcher_mismatch(int rank, int size, const std::string& library);

/// A whole number from the environment.
std::optional<long> environment_number(const char* name);

}  // namespace etasweep::mpi
