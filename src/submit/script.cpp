#include "submit/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace etasweep::submit {
namespace {

namespace fs = std::filesystem;

/// Puts `escape` before each of `letters`.
std::string escaped(std::string_view text, std::string_view letters, char escape) {
  std::string result;
  for (const char letter : text) {
    if (letters.find(letter) != std::string_view::npos) result += escape;
    result += letter;
  }
  return result;
}

/// sbatch splits a directive by rules of its own, in which quotes and backslashes alone are special.
std::string directive_word(const std::string& text) {
  return shell_command({text}) == text ? text : '"' + escaped(text, "\\\"", '\\') + '"';
}

// SLURM expands %j and its like anywhere in the log's path, unless the path has a backslash. Then it takes
// backslashes for escapes and expands nothing, so that all jobs have to share one log.
bool can_name_log_by_job(const fs::path& archive) { return archive.string().find('\\') == std::string::npos; }

std::string log_prefix(const fs::path& archive) { return archive.parent_path() / archive.stem(); }

std::string log_pattern(const Submission& submission) {
  const std::string prefix = log_prefix(submission.archive);
  if (!can_name_log_by_job(submission.archive)) return escaped(prefix, "\\", '\\') + ".log";
  return escaped(prefix, "%", '%') + (submission.array > 0 ? "-%A_%a.log" : "-%j.log");
}

long warning_seconds(const Profile& profile) {
  // SLURM sends it up to 30 s early, and the sweep needs a few seconds before that.
  const long limit = 60 * profile.minutes;
  const long warning = profile.warning_seconds.value_or(std::clamp(limit / 10, 10L, 120L));
  if (warning + 30 < limit) return warning;
  throw InputError(fmt::format(
      "a warning {} s before the end leaves no time in an allocation of {} min; raise --time, or lower "
      "'warning' in the profile",
      warning, profile.minutes));
}

std::string directives(const Submission& submission) {
  const Profile& profile = submission.profile;
  std::vector<std::string> options = {
      "--job-name=" + directive_word(submission.archive.stem().string()),
      "--output=" + directive_word(log_pattern(submission)),
      "--open-mode=append",
      fmt::format("--ntasks={}", profile.ntasks),
      fmt::format("--time={}:{:02}:00", profile.minutes / 60, profile.minutes % 60),
      fmt::format("--signal=B:USR1@{}", warning_seconds(profile)),
      profile.max_requeues > 0 ? "--requeue" : "--no-requeue",
  };
  if (submission.array > 0) options.push_back(fmt::format("--array=0-{}", submission.array - 1));
  if (submission.per_node) options.emplace_back("--no-kill");
  if (!profile.partition.empty()) options.push_back("--partition=" + directive_word(profile.partition));
  if (!profile.account.empty()) options.push_back("--account=" + directive_word(profile.account));
  options.insert(options.end(), profile.sbatch.begin(), profile.sbatch.end());
  return "#SBATCH " + join(options, "\n#SBATCH ");
}

std::string setup_lines(const Profile& profile) {
  std::vector<std::string> lines;
  if (!profile.modules.empty()) lines.emplace_back("command -v module >/dev/null || source /etc/profile");
  for (const std::string& name : profile.modules) {
    lines.push_back(fmt::format("module load {} || exit 1", shell_command({name})));
  }
  lines.insert(lines.end(), profile.setup.begin(), profile.setup.end());
  return lines.empty() ? "# Modules to load, and other setup, go here." : join(lines, "\n");
}

/// Shell that writes each job into the folder $1, under names that sort in the order given.
std::string job_writers(const std::vector<std::string>& jobs) {
  std::vector<std::string> writers;
  for (const std::string& job : jobs) {
    std::string end = "END_OF_JOB";
    while (job.find(end) != std::string::npos) end += '_';
    writers.push_back(fmt::format("  cat >\"$1/job{:04}.yaml\" <<'{}' || return\n{}\n{}", writers.size() + 1,
                                  end, trim(job), end));
  }
  return join(writers, "\n");
}

/// Replaces each @name@ in one pass, so that nothing in a value is taken for a name.
std::string fill_template(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string filled;
  while (!text.empty()) {
    const auto named = std::find_if(values.begin(), values.end(),
                                    [&](const auto& value) { return text.starts_with(value.first); });
    filled += named == values.end() ? text.substr(0, 1) : named->second;
    text.remove_prefix(named == values.end() ? 1 : named->first.size());
  }
  return filled;
}

}  // namespace

fs::path Submission::work_folder() const {
  const std::string key = hash128(fmt::format("{}\n{}", shards(), join(jobs, "---\n"))).hex();
  return slurm_folder(archive) / key.substr(0, 12);
}

fs::path Submission::log(std::string_view job) const {
  return log_prefix(archive) + (can_name_log_by_job(archive) ? fmt::format("-{}.log", job) : ".log");
}

std::vector<fs::path> Submission::other_shards() const {
  const fs::path own = work_folder();
  std::vector<fs::path> found;
  std::error_code missing;
  for (const auto& folder : fs::directory_iterator(own.parent_path(), missing)) {
    if (folder.path() == own) continue;
    for (const auto& file : fs::directory_iterator(folder, missing)) {
      if (file.path().extension() == ".h5") found.push_back(file.path());
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::string batch_script(std::string_view script_template, const Submission& submission) {
  if (submission.archive.string().find_first_of("\r\n") != std::string::npos) {
    throw InputError("the archive's path has a line break, which SLURM cannot take; name another with -o");
  }
  return fill_template(script_template,
                       {
                           {"@directives@", directives(submission)},
                           {"@setup@", setup_lines(submission.profile)},
                           {"@program@", shell_command({submission.program})},
                           {"@archive@", shell_command({submission.archive})},
                           {"@work@", shell_command({submission.work_folder()})},
                           {"@max_requeues@", std::to_string(submission.profile.max_requeues)},
                           {"@warning@", std::to_string(warning_seconds(submission.profile))},
                           {"@run_options@", submission.same_model ? "--same-model" : ""},
                           {"@array_joins@", submission.joins ? "true" : "false"},
                           {"@per_node@", submission.per_node ? "true" : "false"},
                           {"@launcher@", submission.profile.launcher},
                           {"@jobs@", job_writers(submission.jobs)},
                       });
}

}  // namespace etasweep::submit
