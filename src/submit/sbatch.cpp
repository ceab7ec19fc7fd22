#include "submit/sbatch.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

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

bool run_sbatch(const Scratch& input, const Scratch& output, const Scratch& errors) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.descriptor(), STDERR_FILENO);
  std::string program = "sbatch";
  std::string option = "--parsable";
  char* const words[] = {program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &streams, nullptr, words, environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error == ENOENT) {
    throw IoError(
        "sbatch is not on the PATH; submit from a cluster's login node, print the script with --dry-run, or "
        "compute here with 'etasweep run'");
  }
  errno = error;
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) throw_system_error("cannot run sbatch");
  return status == 0;
}

}  // namespace

Receipt sbatch(std::string_view script) {
  const Scratch input(script);
  const Scratch output;
  const Scratch errors;
  const bool accepted = run_sbatch(input, output, errors);

  // The answer is "ID" or "ID;CLUSTER". A site's wrapper may print lines of its own around it.
  Receipt receipt;
  std::vector<std::string> remarks = split(errors.contents(), '\n');
  for (const std::string& line : split(output.contents(), '\n')) {
    const std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == std::string::npos) {
      receipt.job_id = id;
    } else {
      remarks.push_back(line);
    }
  }
  receipt.remarks = join(remarks, "\n");
  if (!accepted) throw IoError("SLURM did not take the job:\n" + receipt.remarks);
  if (receipt.job_id.empty())
    throw IoError("sbatch gave no job id; look for the job with squeue\n" + receipt.remarks);
  return receipt;
}

}  // namespace etasweep::submit
