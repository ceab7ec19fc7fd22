// The reasons for which a run stops early: a signal, its time limit, or the end of its SLURM job.
#pragma once

#include <optional>
#include <string>

#include "core/stop.hpp"

namespace etasweep::cli {

/// From now on SIGUSR1, SIGTERM, SIGINT and SIGHUP set the token. A second SIGINT ends the process.
StopToken catch_stop_signals();

/// Sets that same token after so many seconds.
void stop_after(double seconds);

/// "the time limit", "SIGTERM".
std::string stop_reason();

/// Inside a SLURM job with a time limit, sets that token in time to end before the job does, even if the
/// limit is raised meanwhile.
void stop_before_slurm_job_ends();

}  // namespace etasweep::cli
