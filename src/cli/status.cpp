#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/registry.hpp"
#include "store/lock.hpp"
#include "store/summary.hpp"

namespace etasweep::cli {
namespace {

struct ArchiveStatus {
  std::vector<StudySummary> studies;
  std::string progress;
  bool running = false;
  bool unpublished = false;
  double seconds_left = not_a_number;

  bool complete() const { return all_complete(studies); }
};

Json study_json(const StudySummary& study) {
  Json failures = Json::array();
  for (const Failure& failure : study.failures)
    failures.push_back({{"point", failure.point}, {"message", failure.message}});
  return {{"name", study.name},
          {"model", study.model},
          {"measure", study.measure},
          {"points", study.points},
          {"points_done", study.points_done},
          {"points_failed", study.points_failed},
          {"complete", study.complete()},
          {"runs_wanted", study.runs_wanted},
          {"runs_done", study.runs_done},
          {"failures", failures}};
}

void print_status_json(const ArchiveStatus& status) {
  Json studies = Json::array();
  for (const StudySummary& study : status.studies) studies.push_back(study_json(study));
  fmt::print("{}\n", json_line({{"studies", studies},
                                {"complete", status.complete()},
                                {"running", status.running},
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
    for (const Failure& failure : study.failures)
      fmt::print("  failed at {}: {}\n", failure.point, failure.message);
    if (study.points_failed > study.failures.size())
      fmt::print("  and more: see the archive's `status` and `message`\n");
  }
  const std::string left =
      std::isfinite(status.seconds_left)
          ? fmt::format(", about {} left", format_duration(std::ceil(status.seconds_left)))
          : "";
  if (status.running) {
    fmt::print("running{}\n", left);
  } else if (status.complete() && !status.unpublished) {
    fmt::print("complete\n");
  } else {
    fmt::print("not running{}; run {}\n", left,
               status.complete() ? "the same command again to publish the journal"
                                 : "the job of the unfinished points again to go on");
  }
}

int show_status(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"table", "json"});
  const ArchivePaths paths(arguments.operands.front());
  ArchiveStatus status{.running = is_being_written(paths)};
  const Catalog catalog = load_existing_catalog(paths, all_models());
  for (const std::string& warning : catalog.warnings) Console(true).warn(warning);
  status.studies = summarise(catalog);
  status.progress = progress_mark(status.studies, paths);
  status.unpublished = !catalog.journal_files.empty();
  if (catalog.forecast && !status.complete()) status.seconds_left = catalog.forecast->seconds_left;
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
