#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "archive/notes.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "driver/adaptive_words.hpp"
#include "join/letters.hpp"
#include "models/registry.hpp"
#include "store/lock.hpp"
#include "store/summary.hpp"
#include "submit/queue.hpp"

namespace etasweep::cli {
namespace {

struct ArchiveStatus {
  std::vector<StudySummary> studies;
  std::map<std::string, NoteTally> notes;  ///< Of each study, as it was last published.
  std::string progress;
  std::optional<Writer> writer;
  std::size_t joined = 0;
  std::vector<submit::SubmittedJob> jobs;  ///< Those that have not ended.
  long shards_begun = 0;
  bool awaits_merge = false;  ///< The studies are then those of an array's shards.
  bool unpublished = false;
  double seconds_left = not_a_number;

  bool complete() const { return !studies.empty() && !awaits_merge && all_complete(studies); }
  bool has_job(submit::SubmittedJob::State state) const {
    return std::ranges::count(jobs, state, &submit::SubmittedJob::state) > 0;
  }
  bool running() const { return writer || has_job(submit::SubmittedJob::State::running); }
};

Json study_json(const StudySummary& study) {
  Json failures = Json::array();
  for (const Failure& failure : study.failures)
    failures.push_back({{"point", failure.point}, {"message", failure.message}});
  Json searches = Json::array();
  for (const auto& [point, finding] : study.searches) {
    const auto& [value, low, high, outcome, remark] = finding.result;
    searches.push_back({{"point", point},
                        {"outcome", outcome_names.at(static_cast<std::size_t>(outcome))},
                        {"value", value},
                        {"low", low},
                        {"high", high},
                        {"runs_used", static_cast<std::uint64_t>(finding.runs_used)}});
  }
  return {{"name", study.name},
          {"model", study.model},
          {"measure", study.measure},
          {"points", study.points},
          {"points_done", study.points_done},
          {"points_failed", study.points_failed},
          {"complete", study.complete()},
          {"runs_wanted", study.runs_wanted},
          {"runs_done", study.runs_done},
          {"failures", failures},
          {"searches", searches}};
}

void print_status_json(const ArchiveStatus& status) {
  Json studies = Json::array();
  for (const StudySummary& study : status.studies) {
    studies.push_back(study_json(study));
    studies.back()["notes"] = Json::parse(status.notes.at(study.name).json());
  }
  fmt::print("{}\n", json_line({{"studies", studies},
                                {"complete", status.complete()},
                                {"running", status.running()},
                                {"queued", status.has_job(submit::SubmittedJob::State::queued)},
                                {"stalled", status.writer && status.writer->silent_seconds > 0},
                                {"joined", status.joined},
                                {"seconds_left", std::round(10 * status.seconds_left) / 10},
                                {"progress", status.progress}}));
}

void print_status_table(const ArchiveStatus& status) {
  for (const StudySummary& study : status.studies) {
    fmt::print("{} ({} {}): {} of {} done", study.name, study.model, study.measure, study.points_done,
               counted(study.points, "point"));
    if (study.runs_wanted > 0) fmt::print(", {} of {}", study.runs_done, counted(study.runs_wanted, "run"));
    fmt::print("{}\n", study.points_failed > 0
                           ? fmt::format(", {} failed", counted(study.points_failed, "point"))
                           : "");
    fmt::print("{}", describe_searches(study));
    for (const Failure& failure : study.failures)
      fmt::print("  failed at {}: {}\n", failure.point, failure.message);
    if (study.points_failed > study.failures.size())
      fmt::print("  and more: see the archive's `status` and `message`\n");
    fmt::print("{}", status.notes.at(study.name).lines());
  }
  const std::string left =
      std::isfinite(status.seconds_left)
          ? fmt::format(", about {} left", format_duration(std::ceil(status.seconds_left)))
          : "";
  for (const submit::SubmittedJob& job : status.jobs) {
    const std::string shards = fmt::format(": {} of {} begun, to be merged by the last", status.shards_begun,
                                           counted(job.shards, "shard"));
    fmt::print("{}{}\n", job.description(), job.shards > 0 ? shards : "");
  }
  if (status.writer && status.writer->silent_seconds > 0) {
    fmt::print("stalled: {} has given no sign of life for {}; the same command with --join takes over\n",
               status.writer->name, format_duration(status.writer->silent_seconds));
  } else if (status.running()) {
    fmt::print("running{}{}\n", status.joined > 0 ? fmt::format(" in {} invocations", status.joined + 1) : "",
               left);
  } else if (!status.jobs.empty() && !status.complete()) {
    fmt::print("not running yet\n");
  } else if (status.complete() && !status.unpublished) {
    fmt::print("complete\n");
  } else {
    fmt::print("not running{}; run {}\n", left,
               status.complete() ? "the same command again to publish the journal"
                                 : "the job of the unfinished points again to go on");
  }
}

// Each shard has other points of the same studies.
void add_summary(std::vector<StudySummary>& studies, const StudySummary& more) {
  const auto study = std::ranges::find(studies, more.name, &StudySummary::name);
  if (study == studies.end()) return studies.push_back(more);
  for (const auto count :
       {&StudySummary::points, &StudySummary::points_done, &StudySummary::points_failed,
        &StudySummary::runs_wanted, &StudySummary::runs_done, &StudySummary::theories_done}) {
    (*study).*count += more.*count;
  }
  study->searches.insert(study->searches.end(), more.searches.begin(), more.searches.end());
  study->awaits_points = study->awaits_points || more.awaits_points;
  if (study->failures.empty()) study->failures = more.failures;
}

// False if there is nothing at that path.
bool add_archive(ArchiveStatus& status, const ArchivePaths& paths) {
  const Catalog catalog = load_catalog(paths, all_models());
  for (const std::string& warning : catalog.warnings) Console(true).warn(warning);
  const std::vector<StudySummary> studies = summarise(catalog);
  for (const StudySummary& study : studies) {
    add_summary(status.studies, study);
    NoteTally& notes = status.notes[study.name];
    if (!catalog.archives.empty() && catalog.archives.front().file().has_group(study.name))
      notes.add_study(catalog.archives.front().study(study.name));
  }
  status.progress += progress_mark(studies, paths);
  status.unpublished = !catalog.journal_files.empty();
  if (catalog.forecast && !all_complete(studies))
    status.seconds_left = std::fmax(status.seconds_left, catalog.forecast->seconds_left);
  return !catalog.archive_id.empty();
}

ArchiveStatus status_of(const std::string& archive) {
  const ArchivePaths paths(archive);
  ArchiveStatus status{.writer = current_writer(paths)};
  if (status.writer) {
    status.joined = joining::member_names(lease::this_site(), paths.members()).size();
  } else {
    status.jobs = submit::submitted_jobs(archive);
    std::erase_if(status.jobs,
                  [](const auto& job) { return job.state == submit::SubmittedJob::State::ended; });
  }
  const auto array = std::ranges::find_if(status.jobs, [](const auto& job) { return job.shards > 0; });
  for (long shard = 0; array != status.jobs.end() && shard < array->shards; ++shard)
    status.shards_begun += add_archive(status, ArchivePaths(array->shard(shard))) ? 1 : 0;
  status.awaits_merge = status.shards_begun > 0;
  if (!status.awaits_merge && !add_archive(status, paths) && !status.writer && status.jobs.empty())
    throw InputError(paths.archive() + ": there is no such archive");
  if (status.writer && status.writer->silent_seconds > 0) status.seconds_left = not_a_number;
  return status;
}

int show_status(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"table", "json"});
  const ArchiveStatus status = status_of(arguments.operands.front());
  format == "json" ? print_status_json(status) : print_status_table(status);
  return exit_done;
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show the progress, failures and time left of a sweep",
          .operands = "ARCHIVE",
          .options = {{"format", 0, "table|json", "the form of the output (default: table)"}},
          .details =
              "It reads the journals too, so it is up to date during a run, which it cannot disturb.\n\n"
              "Examples:\n"
              "  etasweep status batch_phase.h5\n"
              "  etasweep status batch_phase.h5 --format json\n",
          .run = show_status};
}

}  // namespace etasweep::cli
