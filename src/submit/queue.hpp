// What SLURM's queue holds. `submit` leaves a note of each job beside the archive, for `status` and for
// itself.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "submit/sbatch.hpp"
#include "submit/script.hpp"

namespace etasweep::submit {

struct SubmittedJob {
  enum class State { queued, running, ended, unknown };

  JobId id;
  long shards = 0;  ///< 0 if it works on the archive itself.
  std::filesystem::path work_folder;
  State state = State::unknown;  ///< Unknown where squeue cannot be asked.

  std::filesystem::path shard(long index) const;

  /// "job 17 is queued".
  std::string description() const;
};

/// A failure to write the note is ignored: the job is in the queue by then.
void note_submission(const Submission& submission, const JobId& id);

/// Oldest first.
std::vector<SubmittedJob> submitted_jobs(const std::string& archive);

void forget(const SubmittedJob& job);

/// "squeue" and "17" give "squeue -M cluster 17" where the job is on another cluster.
std::vector<std::string> command_for(const JobId& id, const std::string& program,
                                     const std::vector<std::string>& arguments);

/// When the job that this process is in will end, in seconds since 1970; inf if it has no limit.
/// Empty if squeue does not say.
std::optional<double> end_of_own_job();

}  // namespace etasweep::submit
