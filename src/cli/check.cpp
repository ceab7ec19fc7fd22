#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/sweep_options.hpp"
#include "core/text.hpp"
#include "driver/description.hpp"
#include "driver/machine.hpp"
#include "models/columns.hpp"
#include "models/registry.hpp"
#include "store/publish.hpp"
#include "sweep/pilot.hpp"

namespace etasweep::cli {
namespace {

// A column that would hold nothing but NaN takes no room.
double study_bytes(const StudyState& study) {
  const StudyHeader& header = study.header;
  double most_runs = 0;
  Layout theory;
  Layout runs;
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    most_runs = std::max<double>(most_runs, study.states[row].runs_wanted);
    const Point point = study.point(row);
    if (Layout layout = header.theory_layout(point); layout.size() > theory.size())
      theory = std::move(layout);
    if (Layout layout = header.run_layout(point); layout.size() > runs.size()) runs = std::move(layout);
  }
  constexpr double text_bytes = 40;
  constexpr double bookkeeping_bytes = 29 + 2 * text_bytes;
  constexpr double dataset_overhead = 3500;
  double per_point = bookkeeping_bytes + static_cast<double>(header.times.size());
  double datasets = 20;
  for (const Parameter& parameter : header.schema()) {
    if (parameter.is_time || !parameter.used_by(header.measure)) continue;
    per_point += parameter.is_number() ? 8 : text_bytes;
    ++datasets;
  }
  for (const Column& column : result_columns(header)) {
    const bool is_theory = column.statistic == Statistic::theory;
    if (!is_theory && most_runs == 0) continue;
    const auto cells = static_cast<double>((is_theory ? theory : runs)[column.quantity->name].size());
    per_point += cells * (column.statistic == Statistic::count ? 4 : 8) *
                 (column.statistic == Statistic::runs ? most_runs : 1);
    ++datasets;
  }
  return per_point * static_cast<double>(study.points.size()) + datasets * dataset_overhead;
}

// Enough tasks to be done in about half an hour, as far as the work divides; and twice the time expected.
std::string slurm_suggestion(const Estimate& estimate, double core_seconds) {
  constexpr double wanted_seconds = 1800;
  constexpr double most_tasks = 256;
  const double share = std::max(wanted_seconds, estimate.longest_task_seconds);
  const double tasks =
      std::clamp(std::ceil(core_seconds / share), 1.0, std::clamp(estimate.tasks, 1.0, most_tasks));
  const double seconds = std::max(core_seconds / tasks, estimate.longest_task_seconds);
  const auto minutes = static_cast<long>(std::min(5 * std::ceil((2 * seconds + 60) / 300), 24.0 * 60));
  return fmt::format("--ntasks {} --time {}:{:02}:00", tasks, minutes / 60, minutes % 60);
}

int check_job(const Arguments& arguments) {
  const std::vector<Study> studies = read_studies(arguments);
  const std::string archive = archive_path(arguments);
  Catalog catalog = load_catalog(ArchivePaths(archive), all_models());
  refuse_conflicts(catalog, studies, archive);
  const MemoryNeed memory = MemoryNeed::of(studies);
  memory.require_room_for(1);

  std::vector<PendingPlan> pending_plans;
  std::vector<std::string> texts;
  for (const Study& study : studies) {
    Plan plan = make_plan(catalog, study, {.number = static_cast<std::uint32_t>(pending_plans.size())});
    Remainder remainder = find_remainder(catalog, plan);
    texts.push_back(fmt::format("{}{}  reused: {} and {}\n  to compute: {} and {}", introduction(study),
                                earlier_times_note(plan), counted(remainder.points_reused, "point"),
                                counted(remainder.runs_reused, "run"),
                                counted(plan.points.size() - remainder.points_reused, "point"),
                                counted(remainder.runs_missing, "run")));
    pending_plans.push_back({std::move(plan), std::move(remainder)});
  }
  Workload workload(std::move(pending_plans), all_models());
  const Estimate estimate = run_pilot(workload, all_models());

  double core_seconds = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    fmt::print("{}, in {} of one core\n", texts[i], format_duration(estimate.core_seconds[i]));
    core_seconds += estimate.core_seconds[i];
  }
  double archive_bytes = 0;
  std::size_t points = 0;
  for (const auto& [name, study] : catalog.studies) {
    archive_bytes += study_bytes(study);
    points += study.points.size();
  }
  const std::size_t cores = usable_cores();
  constexpr double seconds_to_start = 0.03;
  const double seconds_here =
      seconds_to_start + std::max(core_seconds / static_cast<double>(cores), estimate.longest_task_seconds) +
      seconds_to_publish(points, archive_bytes);
  constexpr double program_bytes = 3e7;
  fmt::print("\ncore-hours:    {:.3g}{}\n", core_seconds / 3600,
             estimate.measured ? "" : " (in part by the model's own figures: a run outlasted the pilot)");
  fmt::print("time here:     {} on {}\n", format_duration(seconds_here), counted(cores, "core"));
  fmt::print("memory:        {} for each task\n", format_bytes(memory.bytes + program_bytes));
  fmt::print("archive size:  {} in {}\n", format_bytes(archive_bytes), archive);
  fmt::print("suggested:     {}\n", slurm_suggestion(estimate, core_seconds));
  return exit_done;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Validate jobs, and measure what they would cost",
          .operands = "JOB...",
          .options = sweep_options(),
          .details =
              "It times a sample of the missing work for a few seconds at most, and writes nothing.\n\n"
              "Examples:\n"
              "  etasweep check jobs/batch_phase.yaml\n"
              "  etasweep check jobs/batch_phase.yaml -o phase.h5 --set runs=100000\n",
          .run = check_job};
}

}  // namespace etasweep::cli
