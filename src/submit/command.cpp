#include "submit/command.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "core/argv.hpp"
#include "core/error.hpp"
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

std::optional<Answer> ask_slurm(std::vector<std::string> words, std::string_view input, bool numeric_times) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!would_mislead(*variable)) variables.emplace_back(*variable);
  }
  if (numeric_times) variables.emplace_back("SLURM_TIME_FORMAT=%s");

  const Scratch given(input);
  const Scratch output;
  const Scratch errors;
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, given.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front().c_str(), &streams, nullptr, as_argv(words).data(),
                                 as_argv(variables).data());
  posix_spawn_file_actions_destroy(&streams);
  if (error == ENOENT) return std::nullopt;
  errno = error;
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) throw_system_error("cannot run " + words.front());
  return Answer{status == 0, output.contents(), errors.contents()};
}

}  // namespace etasweep::submit
