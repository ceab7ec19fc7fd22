#include "submit/command.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace etasweep::submit {
namespace {

/// A nameless file. Unlike a pipe, it cannot fill up and leave two processes waiting for each other.
class Scratch {
 public:
  explicit Scratch(std::string_view text = "") : file_(std::tmpfile()) {
    if (file_ == nullptr) throw_system_error("cannot make a temporary file");
    if (std::fwrite(text.data(), 1, text.size(), file_) != text.size() ||
        std::fseek(file_, 0, SEEK_SET) != 0) {
      std::fclose(file_);
      throw IoError("cannot write a temporary file; is /tmp full?");
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::fclose(file_); }

  int descriptor() const { return fileno(file_); }

  std::string contents() const {
    std::string text;
    char buffer[4096];
    ssize_t size = 0;
    while ((size = pread(descriptor(), buffer, sizeof buffer, text.size())) > 0) text.append(buffer, size);
    return std::string(trim(text));
  }

 private:
  std::FILE* file_;
};

// A job inherits the submitter's environment, where these describe the job, step or rank that the submitter
// is in, or filter what squeue shows.
bool would_mislead(std::string_view variable) {
  const auto has_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return variable.starts_with(start); });
  };
  // What sites and users set on purpose, and no job sets.
  if (has_any({"SLURM_CONF", "SLURM_CLUSTERS=", "SLURM_JWT=", "SLURM_MPI_TYPE=", "SLURM_HINT=", "SLURM_ROOT=",
               "SLURM_DIR=", "SLURM_HOME=", "PMIX_MCA_", "PMIX_INSTALL_PREFIX="})) {
    return false;
  }
  // The command line overrides sbatch's other variables, but has no way to say "no array" or "do not wait".
  return has_any({"SLURM_", "SLURMD_", "SRUN_CPUS_PER_TASK=", "SQUEUE_", "PMI_", "PMIX_", "OMPI_COMM_WORLD_",
                  "SBATCH_ARRAY_INX=", "SBATCH_WAIT=", "SBATCH_ERROR="});
}

}  // namespace

std::optional<Answer> ask_slurm(const std::vector<std::string>& words, std::string_view input,
                                bool numeric_times) {
  std::vector<std::string> variables = environment();
  std::erase_if(variables, would_mislead);
  if (numeric_times) variables.emplace_back("SLURM_TIME_FORMAT=%s");

  const Scratch given(input);
  const Scratch output;
  const Scratch errors;
  const std::optional<pid_t> child =
      spawn(words.front(), words, {given.descriptor(), output.descriptor(), errors.descriptor()}, variables);
  if (!child && errno == ENOENT) return std::nullopt;
  if (!child) throw_system_error("cannot run " + words.front());
  return Answer{wait_for(*child) == 0, output.contents(), errors.contents()};
}

}  // namespace etasweep::submit
