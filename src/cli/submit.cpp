#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "cli/commands.hpp"
#include "cli/sweep_options.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "driver/description.hpp"
#include "installation/resources.hpp"
#include "store/lock.hpp"
#include "submit/queue.hpp"

namespace etasweep::cli {
namespace {

/// For the template and for profiles, which are far shorter than its limit.
std::string read_short_file(const std::filesystem::path& path) {
  std::string text(1'000'000, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.eof()) throw InputError(fmt::format("{}: cannot be read, or is over 1 MB", path.string()));
  text.resize(file.gcount());
  return text;
}

submit::Profile chosen_profile(const Arguments& arguments) {
  const char* usual = std::getenv("ETASWEEP_PROFILE");
  const std::string name = arguments.text("profile").value_or(usual != nullptr ? usual : "");
  submit::Profile profile;
  if (!name.empty()) {
    const std::filesystem::path file = submit::find_profile(name, resource_directory("slurm") / "profiles");
    profile = submit::parse_profile(read_short_file(file), file);
  }
  profile.ntasks = arguments.whole_number("ntasks", 1, submit::max_ntasks).value_or(profile.ntasks);
  if (const std::optional<long> nodes = arguments.whole_number("nodes", 1, submit::max_ntasks))
    profile.sbatch.push_back(fmt::format("--nodes={}", *nodes));
  if (const std::optional<std::string> time = arguments.text("time")) {
    const std::optional<long> minutes = submit::parse_minutes(*time);
    if (!minutes)
      throw InputError(fmt::format("--time is '{}', but must be {}", *time, submit::time_requirement));
    profile.minutes = *minutes;
  }
  return profile;
}

/// A job that cannot write there would fail after its wait in the queue, and without a log.
std::filesystem::path writable_archive(const std::string& name) {
  std::filesystem::path archive = std::filesystem::absolute(name);
  if (access((archive.parent_path() / ".").c_str(), W_OK) != 0) {
    throw InputError(
        fmt::format("cannot write {}: its folder is missing or read-only; name another with -o", name));
  }
  return archive;
}

void point_out_other_shards(const submit::Submission& submission) {
  std::set<std::string> folders;
  for (const std::filesystem::path& shard : submission.other_shards()) folders.insert(shard.parent_path());
  for (const std::string& folder : folders) {
    fmt::print(
        stderr,
        "note: another array has shards that this job does not use. To reuse their work once it has ended:\n"
        "  etasweep merge {}/shard-*.h5 -o {}\n",
        shell_command({folder}), shell_command({submission.archive}));
  }
}

// A job that only waits in the queue is no obstacle: the user may have chained the two.
void refuse_other_writers(const submit::Submission& submission, bool dry_run) {
  using State = submit::SubmittedJob::State;
  const std::string archive = submission.archive;
  const char* remedy = submission.joins ? "" : "; add --join to help it, or name another archive with -o";
  std::string obstacle;
  if (const std::optional<Writer> writer = current_writer(ArchivePaths(archive)); writer && !submission.joins)
    obstacle = fmt::format("{} is being written by {}{}", archive, writer->name, remedy);
  for (const submit::SubmittedJob& job : submit::submitted_jobs(archive)) {
    if (job.state == State::ended && !dry_run) submit::forget(job);
    if (job.state != State::queued && job.state != State::running) continue;
    if (job.shards > 0 && (submission.joins || job.state == State::running)) {
      obstacle = fmt::format(
          "{} is being written in shards, which cannot be joined: {}; wait for it, or name another archive "
          "with -o. An array that is submitted with --join can take more jobs",
          archive, job.description());
    } else if (!submission.joins && job.state == State::running) {
      obstacle = fmt::format("{} is being written: {}{}", archive, job.description(), remedy);
    } else if (!submission.joins) {
      fmt::print(stderr, "note: {} for the same archive\n", job.description());
    }
  }
  if (obstacle.empty()) return;
  if (!dry_run) throw InputError(obstacle);
  fmt::print(stderr, "note: {}\n", obstacle);
}

void tell_how_to_watch(const submit::Submission& submission, const submit::JobId& id) {
  const bool array = submission.array > 0;
  const std::string archive = shell_command({submission.archive});
  fmt::print(stderr,
             "Submitted {} {}{}.\n"
             "  queue:     {}\n"
             "  log:       tail -F {}\n"
             "  progress:  etasweep status {}\n"
             "  stop:      {}\n",
             array ? "array" : "job", id.number, id.cluster.empty() ? "" : " on " + id.cluster,
             shell_command(submit::command_for(id, "squeue", {"-j", id.number})),
             shell_command({submission.log(array ? id.number + "_0" : id.number)}), archive,
             shell_command(submit::command_for(id, "scancel", {id.number})));
  if (submission.shards() > 0)
    fmt::print(stderr, "Each shard has a log like that. The last to end merges them into {}.\n", archive);
}

int submit_sweep(const Arguments& arguments) {
  submit::Submission submission{.program = own_executable(),
                                .profile = chosen_profile(arguments),
                                .array = arguments.whole_number("array", 1, 1'000'000).value_or(0),
                                .joins = arguments.has("join"),
                                .per_node = arguments.has("per-node"),
                                .same_model = arguments.has("same-model")};
  const std::vector<Study> studies = read_studies(arguments);
  for (const Study& study : studies) submission.jobs.push_back(study.resolved_job);
  refuse_conflicts_with(archive_path(arguments), studies);
  submission.archive = writable_archive(archive_path(arguments));
  const std::string script =
      submit::batch_script(read_short_file(resource_directory("slurm") / "sweep.sbatch.in"), submission);

  for (const Study& study : studies) fmt::print(stderr, "{}", introduction(study));
  refuse_other_writers(submission, arguments.has("dry-run"));
  point_out_other_shards(submission);
  if (arguments.has("dry-run")) {
    fmt::print("{}", script);
    return exit_done;
  }
  const submit::Receipt receipt = submit::sbatch(script);
  if (!receipt.remarks.empty()) fmt::print(stderr, "{}\n", receipt.remarks);
  submit::note_submission(submission, receipt.job);
  tell_how_to_watch(submission, receipt.job);
  fmt::print("{}\n", receipt.job.number);
  return exit_done;
}

}  // namespace

Command submit_command() {
  return {
      .name = "submit",
      .summary = "Run the jobs under SLURM, requeueing until they are done",
      .operands = "JOB...",
      .options = sweep_options({
          {"profile", 0, "FILE", "a site profile, or srun or mpirun (default: $ETASWEEP_PROFILE)"},
          {"ntasks", 0, "N", "MPI ranks or cores, of each job in an array (default: the profile's, or 4)"},
          {"nodes", 0, "N", "spread them over N nodes (default: SLURM's choice)"},
          {"time", 0, "T", "one allocation: 90 (minutes), 4:00:00 or 4h (default: the profile's, or 1h)"},
          {"array", 0, "N", "split the sweep into N shards, and merge them; with --join, add N jobs"},
          {"join", 0, "", "add this job to a sweep that is queued or running"},
          {"per-node", 0, "", "one process on each node and no MPI, so that the job outlives a node"},
          {"dry-run", 0, "", "print the batch script instead of submitting it"},
      }),
      .details =
          "The batch script holds a copy of the jobs, so editing their files later changes nothing in the\n"
          "queue. The job id goes to standard output. 'etasweep check' suggests --ntasks and --time.\n\n"
          "Examples:\n"
          "  etasweep submit phase.yaml --profile site.yaml --ntasks 128 --time 4:00:00\n"
          "  etasweep submit phase.yaml --array 20 --ntasks 8\n"
          "  etasweep submit phase.yaml --join --array 10 --ntasks 32 --per-node\n"
          "  etasweep submit phase.yaml --dry-run > phase.sbatch\n",
      .run = submit_sweep};
}

}  // namespace etasweep::cli
