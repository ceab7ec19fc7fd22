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

/// Inside a SLURM job with a time limit, the seconds after which to stop so as to end before the job does.
std::optional<double> seconds_within_slurm_job();

}  // namespace etasweep::cli
