// Hands a script to SLURM.
#pragma once

#include <string>
#include <string_view>

namespace etasweep::submit {

struct JobId {
  std::string number;
  std::string cluster;  ///< Empty for the one that SLURM's commands talk to by default.
};

struct Receipt {
  JobId job;
  std::string remarks;  ///< Whatever else sbatch said, such as a site's warnings.
};

/// Runs the sbatch that is on the PATH. Throws IoError, with sbatch's own words, if the job is not accepted.
Receipt sbatch(std::string_view script);

}  // namespace etasweep::submit
