#include "submit/queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/text.hpp"
#include "submit/command.hpp"

namespace etasweep::submit {
namespace {

std::filesystem::path note_path(const SubmittedJob& job) {
  return job.work_folder.parent_path() / (job.id.number + ".submitted");
}

SubmittedJob::State state_of(const JobId& id) {
  using State = SubmittedJob::State;
  const std::optional<Answer> answer =
      ask_slurm(command_for(id, "squeue", {"-h", "-j", id.number, "-o", "%T"}));
  if (!answer) return State::unknown;
  if (!answer->succeeded)
    return answer->errors.find("Invalid job id") == std::string::npos ? State::unknown : State::ended;
  State state = State::ended;
  for (const std::string& line : split(answer->output, '\n')) {
    if (line == "RUNNING") return State::running;
    for (const char* waiting : {"PENDING", "CONFIGURING", "SUSPENDED", "REQUEUE"}) {
      if (line.starts_with(waiting)) state = State::queued;
    }
  }
  return state;
}

}  // namespace

std::filesystem::path SubmittedJob::shard(long index) const {
  return work_folder / fmt::format("shard-{}-of-{}.h5", index, shards);
}

std::string SubmittedJob::description() const {
  constexpr const char* states[] = {"is queued", "is running", "has ended",
                                    "was submitted, but squeue cannot be asked about it"};
  return fmt::format("{} {}{} {}", shards > 0 ? "array" : "job", id.number,
                     id.cluster.empty() ? "" : " on " + id.cluster, states[static_cast<int>(state)]);
}

void note_submission(const Submission& submission, const JobId& id) {
  const SubmittedJob job{id, submission.shards(), submission.work_folder()};
  std::error_code ignored;
  std::filesystem::create_directory(job.work_folder.parent_path(), ignored);
  std::ofstream(note_path(job)) << job.work_folder.filename().string() << ' ' << job.shards << ' '
                                << id.cluster << '\n';
}

std::vector<SubmittedJob> submitted_jobs(const std::string& archive) {
  std::vector<SubmittedJob> jobs;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(slurm_folder(archive), missing)) {
    SubmittedJob job{.id = {.number = entry.path().stem()}};
    std::ifstream note(entry.path());
    std::string folder;
    if (entry.path().extension() != ".submitted" || !(note >> folder >> job.shards)) continue;
    note >> job.id.cluster;
    job.work_folder = slurm_folder(archive) / folder;
    job.state = state_of(job.id);
    jobs.push_back(job);
  }
  std::ranges::sort(jobs, {}, [](const SubmittedJob& job) { return parse_number(job.id.number); });
  return jobs;
}

void forget(const SubmittedJob& job) {
  std::error_code ignored;
  std::filesystem::remove(note_path(job), ignored);
}

std::vector<std::string> command_for(const JobId& id, const std::string& program,
                                     const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {program};
  if (!id.cluster.empty()) words.insert(words.end(), {"-M", id.cluster});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::optional<double> end_of_own_job() {
  const char* job = std::getenv("SLURM_JOB_ID");
  const std::optional<Answer> answer =
      job != nullptr ? ask_slurm({"squeue", "-h", "-j", job, "-o", "%e %A"}, "", true) : std::nullopt;
  // The last task of an array has the id of the whole array, for which squeue lists every task.
  for (const std::string& line : split(answer && answer->succeeded ? answer->output : "", '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.empty() || (words.size() > 1 && words[1] != job)) continue;
    return words[0] == "NONE" || words[0] == "Unknown" ? INFINITY : parse_number(words[0]);
  }
  return std::nullopt;
}

}  // namespace etasweep::submit
