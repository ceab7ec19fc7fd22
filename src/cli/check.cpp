#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/sweep_options.hpp"
#include "core/text.hpp"
#include "driver/adaptive_words.hpp"
#include "driver/description.hpp"
#include "driver/machine.hpp"
#include "driver/memory.hpp"
#include "models/columns.hpp"
#include "models/registry.hpp"
#include "store/publish.hpp"
#include "store/stored_values.hpp"
#include "sweep/pilot.hpp"

namespace etasweep::cli {
namespace {

// One point's values in a column: the most that any has, and the sum over all points.
struct Held {
  double most_cells = 0;
  double total = 0;
};

// A column that would hold nothing but NaN takes no room, and nor does much padding. Each point stands for
// `repeats` like it.
double study_bytes(const StudyState& study, double repeats = 1) {
  const StudyHeader& header = study.header;
  const std::vector<Column> columns = result_columns(header);
  std::vector<Held> held(columns.size());
  double most_runs = 0;
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    const double wanted = study.states[row].runs_wanted;
    most_runs = std::max(most_runs, wanted);
    const Point point = study.point(row);
    const Layout theory = header.theory_layout(point);
    const Layout runs = wanted > 0 ? header.run_layout(point) : Layout();
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const bool is_theory = columns[c].statistic == Statistic::theory;
      if (!is_theory && wanted == 0) continue;
      const auto cells = static_cast<double>((is_theory ? theory : runs)[columns[c].quantity->name].size());
      held[c].most_cells = std::max(held[c].most_cells, cells);
      held[c].total += cells * (columns[c].statistic == Statistic::runs ? wanted : 1);
    }
  }
  constexpr double text_bytes = 40;
  constexpr double bookkeeping_bytes = 33 + text_bytes;
  constexpr double sparse_row_bytes = 100;
  constexpr double dataset_overhead = 1400;
  const auto points = static_cast<double>(std::max<std::size_t>(study.points.size(), 1));
  double per_point = bookkeeping_bytes + static_cast<double>(header.times.size());
  double datasets = 30 + static_cast<double>(columns.size());
  for (const Parameter& parameter : header.schema()) {
    if (parameter.is_time || !parameter.used_by(header.measure)) continue;
    per_point += parameter.is_number() ? 8 : text_bytes;
    ++datasets;
  }
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const double values = held[c].most_cells * (columns[c].statistic == Statistic::runs ? most_runs : 1);
    const double value_bytes = columns[c].statistic == Statistic::count ? 4 : 8;
    const double mean = held[c].total / points;
    const bool is_dense = h5::packing_for(values, mean) == h5::Packing::dense;
    per_point += is_dense ? values * value_bytes : mean * value_bytes + sparse_row_bytes;
  }
  const double scales = static_cast<double>(header.times.size()) + (header.keeps("runs") ? most_runs : 0);
  return per_point * points * repeats + 8 * scales + datasets * dataset_overhead;
}

// Enough tasks to be done in about half an hour, as far as the work divides; and twice the time expected.
std::string slurm_suggestion(const Estimate& estimate, double core_seconds, bool is_lower_bound) {
  constexpr double wanted_seconds = 1800;
  constexpr double most_tasks = 256;
  const double share = std::max(wanted_seconds, estimate.longest_task_seconds);
  const double tasks =
      std::clamp(std::ceil(core_seconds / share), 1.0, std::clamp(estimate.tasks, 1.0, most_tasks));
  if (is_lower_bound) {
    return fmt::format(
        "--ntasks {} or more; for the time limit, run one point first: a task outlasted the pilot", tasks);
  }
  const double seconds = std::max(core_seconds / tasks, estimate.longest_task_seconds);
  const auto minutes = static_cast<long>(std::min(5 * std::ceil((2 * seconds + 60) / 300), 24.0 * 60));
  return fmt::format("--ntasks {} --time {}:{:02}:00", tasks, minutes / 60, minutes % 60);
}

// As if each of the points that are expected were one of the units.
double rehearsed_bytes(Study study, const Rehearsal& rehearsal) {
  study.adaptation = nullptr;
  StudyState units(study.header);
  units.apply(make_plan({}, study, {}), false);
  const double repeats = rehearsal.points / static_cast<double>(study.points.size());
  return study_bytes(units, repeats) - study_bytes(units, 0);
}

int check_job(const Arguments& arguments) {
  std::vector<Study> studies = read_studies(arguments, {}, {}, points_that_fit(false));
  const std::string archive = archive_path(arguments);
  Catalog catalog = load_catalog(ArchivePaths(archive), all_models());
  for (Study& study : studies) adopt_stored_values(catalog, study);
  refuse_conflicts(catalog, studies, archive);
  MemoryNeed memory = MemoryNeed::of(studies, archive);
  memory.require_room_for(1);

  std::vector<PendingPlan> pending_plans;
  std::vector<std::string> texts;
  std::map<std::size_t, Rehearsal> rehearsals;
  for (const Study& study : studies) {
    Plan plan = make_plan(catalog, study, {.number = static_cast<std::uint32_t>(pending_plans.size())});
    if (study.adaptation) {
      const Rehearsal& rehearsal = rehearsals[plan.number] =
          rehearse(take_up(catalog, plan, study), all_models());
      memory.add_chosen_points(rehearsal.points);
      texts.push_back(introduction(study) + earlier_times_note(plan) + describe_rehearsal(rehearsal));
      pending_plans.push_back({std::move(plan)});
      continue;
    }
    Remainder remainder = find_remainder(catalog, plan);
    texts.push_back(fmt::format("{}{}  reused: {} and {}\n  to compute: {} and {}", introduction(study),
                                earlier_times_note(plan), counted(remainder.points_reused, "point"),
                                counted(remainder.runs_reused, "run"),
                                counted(plan.points.size() - remainder.points_reused, "point"),
                                counted(remainder.runs_missing, "run")));
    pending_plans.push_back({std::move(plan), std::move(remainder)});
  }
  Workload workload(std::move(pending_plans), all_models());
  Estimate estimate = run_pilot(workload, all_models());
  for (const auto& [number, rehearsal] : rehearsals) {
    estimate.core_seconds[number] = rehearsal.core_seconds;
    estimate.tasks += std::max(static_cast<double>(studies[number].points.size()), rehearsal.points / 10);
  }

  double core_seconds = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    fmt::print("{}, in {}{} of one core\n", texts[i], estimate.is_lower_bound[i] ? "at least " : "",
               format_duration(estimate.core_seconds[i]));
    core_seconds += estimate.core_seconds[i];
  }
  double archive_bytes = 0;
  for (const auto& [number, rehearsal] : rehearsals)
    archive_bytes += rehearsed_bytes(studies[number], rehearsal);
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
  const bool is_lower_bound = std::ranges::count(estimate.is_lower_bound, true) > 0;
  const char* at_least = is_lower_bound ? "at least " : "";
  fmt::print("\ncore-hours:    {}{:.3g}{}\n", at_least, core_seconds / 3600,
             estimate.measured || is_lower_bound
                 ? ""
                 : " (in part by the model's own figures: a run outlasted the pilot)");
  fmt::print("time here:     {}{} on {}\n", at_least, format_duration(seconds_here), counted(cores, "core"));
  const bool first_needs_more = memory.master_bytes(1) > 1.2 * memory.rank_bytes(1);
  fmt::print("memory:        {} for each task{}\n", format_bytes(memory.master_bytes(1)),
             first_needs_more
                 ? fmt::format(", or {} for all but the first", format_bytes(memory.rank_bytes(1)))
                 : "");
  fmt::print("archive size:  {} in {}\n", format_bytes(archive_bytes), archive);
  fmt::print("suggested:     {}\n", slurm_suggestion(estimate, core_seconds, is_lower_bound));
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
