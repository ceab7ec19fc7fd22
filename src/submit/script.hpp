// The batch script of a sweep.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "submit/profile.hpp"

namespace etasweep::submit {

struct Submission {
  std::filesystem::path program;  ///< Absolute, as is the archive.
  std::filesystem::path archive;
  std::vector<std::string> jobs;  ///< The text of each resolved job.
  Profile profile;
  long array = 0;         ///< Its size; 0 for a single job.
  bool joins = false;     ///< The tasks of an array then share the archive, instead of having a shard each.
  bool per_node = false;  ///< One process on each node, instead of one MPI world.
  bool same_model = false;

  long shards() const { return joins ? 0 : array; }

  /// Where the job files and shards lie meanwhile. It is named after the jobs and the size of the array, so
  /// that the same command finds its unfinished shards again and no other command does.
  std::filesystem::path work_folder() const;

  /// The log's path, given the id of the job or, for an array, a pattern such as "17_*".
  std::filesystem::path log(std::string_view job) const;

  /// The shards that other submissions to this archive have left or are still writing.
  std::vector<std::filesystem::path> other_shards() const;
};

/// The folder of an archive's work folders.
inline std::filesystem::path slurm_folder(const std::string& archive) { return archive + ".slurm"; }

/// Fills in the template slurm/sweep.sbatch.in. Throws InputError for what a script cannot hold.
std::string batch_script(std::string_view script_template, const Submission& submission);

}  // namespace etasweep::submit
