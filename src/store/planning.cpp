#include "store/planning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/widening.hpp"
#include "store/groundwork.hpp"
#include "strategy/adaptation.hpp"

namespace etasweep {
namespace {

// Calls visit(row of the job, stored row) for each point that both have.
template <class Visit>
void for_each_stored(const StudyState& stored, const Study& study, Visit visit) {
  const Declaration both = united(stored.header.declaration(), study.header.declaration());
  const WidePoints asked(study.points, names_of(study.header.schema()), both.parameters);
  const WidePoints kept(stored.points, names_of(stored.header.schema()), both.parameters);
  for (std::size_t row = 0, stored_row = 0; row < study.points.size() && stored_row < stored.points.size();) {
    const int order = (*asked).compare(row, *kept, stored_row);
    if (order == 0) visit(row, stored_row);
    if (order <= 0) ++row;
    if (order >= 0) ++stored_row;
  }
}

std::vector<std::string> conflicts_of(const StudyState& stored, const Study& study) {
  std::vector<std::string> found = differences(stored.header, study.header);
  if (!found.empty()) return found;
  const Declaration& declared = study.header.declaration();
  for_each_stored(stored, study, [&](std::size_t row, std::size_t stored_row) {
    const PointState& state = stored.states[stored_row];
    if (!found.empty() || state.runs == 0 || study.runs[row] == 0 || state.engine == study.engines[row])
      return;
    found.push_back(fmt::format("engine is {}, but was {} for the point {}",
                                declared.engine_name(study.engines[row]), declared.engine_name(state.engine),
                                study.request(row).point.identity()));
  });
  return found;
}

}  // namespace

bool Shard::owns(const Point& point, const std::vector<std::string>& moving) const {
  if (moving.empty()) return hash64(point.lasting_identity()) % count == index;
  std::vector<double> values = point.values();
  for (const std::string& name : moving) values.at(find_parameter(point.schema(), name)) = 0;
  return owns(Point(point.schema(), std::move(values)));
}

Quest quest_of(const Study& study) { return study.adaptation ? study.adaptation->quest : Quest(); }

void keep_shard(Study& study, Shard shard) {
  if (shard.count == 1) return;
  const Quest quest = quest_of(study);
  PointTable points(study.points.width());
  std::size_t kept = 0;
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    const Point point = study.request(row).point;
    if (!shard.owns(point, quest.moving)) continue;
    points.add(point.values());
    if (!study.origins.empty()) study.origins[kept] = study.origins[row];
    study.runs[kept] = study.runs[row];
    study.engines[kept++] = study.engines[row];
  }
  points.compact();
  study.points = std::move(points);
  study.origins.resize(std::min(kept, study.origins.size()));
  study.runs.resize(kept);
  study.engines.resize(kept);
}

void take_for_same_models(const Catalog& catalog, std::vector<Study>& studies) {
  for (Study& study : studies) {
    const auto stored = catalog.studies.find(study.header.name);
    if (stored == catalog.studies.end() || study.header.declaration().fingerprints.empty()) continue;
    Declaration declared = study.header.declaration();
    declared.fingerprints = united(stored->second.header.declaration(), declared).fingerprints;
    study.header.own_declaration = std::make_shared<const Declaration>(std::move(declared));
  }
}

void refuse_conflicts(const Catalog& catalog, const std::vector<Study>& studies, const std::string& archive) {
  std::vector<std::string> problems;
  for (const Study& study : studies) {
    const auto stored = catalog.studies.find(study.header.name);
    if (stored == catalog.studies.end()) continue;
    const bool file_changed = has_other_file(stored->second.header.declaration(), study.header.declaration());
    for (const std::string& conflict : conflicts_of(stored->second, study)) {
      problems.push_back(fmt::format(
          "{}: {} when study '{}' was stored in {}{}; give it another name or archive, or replace it with "
          "--overwrite{}",
          study.source, conflict, study.header.name, archive, catalog.archives.empty() ? "'s journal" : "",
          file_changed ? "; if the edit changes no number, go on with --same-model" : ""));
    }
  }
  if (!problems.empty()) throw InputError(problems);
}

std::vector<double> earlier_times(const Catalog& catalog, const Study& study) {
  const auto stored = catalog.studies.find(study.header.name);
  if (stored == catalog.studies.end() || study.header.times.empty()) return {};
  if (study.adaptation) return stored->second.times_with_work();
  std::vector<bool> in_job(stored->second.points.size());
  for_each_stored(stored->second, study, [&](std::size_t, std::size_t row) { in_job[row] = true; });
  return stored->second.times_with_work(in_job);
}

bool is_stopped_overwrite(const Catalog& catalog, const std::vector<Study>& studies) {
  bool unfinished = !catalog.journal_files.empty();
  for (const Study& study : studies) {
    const auto found = catalog.studies.find(study.header.name);
    if (found == catalog.studies.end()) return false;
    const StudyState& stored = found->second;
    if (study.adaptation) {
      // Its points cannot be told beforehand, so it goes by what the last invocation was asked.
      const Invocation last = catalog.invocations.empty() ? Invocation() : catalog.invocations.back();
      if (last.job.find(study.resolved_job) == std::string::npos ||
          last.command.find("--overwrite") == std::string::npos ||
          !differences(stored.header, study.header).empty()) {
        return false;
      }
      for (std::size_t row = 0; row < stored.points.size(); ++row)
        unfinished = unfinished || !stored.assemble(row).complete();
      continue;
    }
    if (!differences(stored.header, study.header).empty() || stored.header.times != study.header.times ||
        stored.points.size() != study.points.size()) {
      return false;
    }
    std::size_t alike = 0;
    for_each_stored(stored, study, [&](std::size_t row, std::size_t stored_row) {
      const PointState& state = stored.states[stored_row];
      const bool is_old = state.has_values && state.revision != study.header.declaration().revision;
      if (state.runs_wanted == study.runs[row] && state.engine == study.engines[row] && !is_old) ++alike;
      unfinished = unfinished || !stored.assemble(stored_row).complete();
    });
    if (alike < study.points.size()) return false;
  }
  return unfinished;
}

Plan make_plan(const Catalog& catalog, const Study& study, const PlanOptions& options) {
  const bool overwrite = options.overwrite;
  const auto stored = overwrite ? catalog.studies.end() : catalog.studies.find(study.header.name);
  StudyHeader header = study.header;
  if (!overwrite)
    header.times = united(united(header.times, options.more_times), earlier_times(catalog, study));
  Plan plan = Plan::of(header, Recipe::of(header));
  plan.job_times = study.header.times;
  plan.number = options.number;
  plan.overwrite = overwrite;
  plan.quest = quest_of(study);
  if (study.adaptation) return plan;
  plan.points = study.points;
  plan.runs = study.runs;
  plan.engines = study.engines;
  if (stored == catalog.studies.end()) return plan;
  for_each_stored(stored->second, study, [&](std::size_t row, std::size_t stored_row) {
    const PointState& state = stored->second.states[stored_row];
    if (state.runs == 0) return;
    plan.runs[row] = std::max(plan.runs[row], state.runs);
    plan.engines[row] = state.engine;
  });
  return plan;
}

PendingPlan take_up(Catalog& catalog, Plan plan, Study study) {
  PendingPlan pending{std::move(plan)};
  if (study.adaptation) {
    pending.groundwork = read_groundwork(catalog, pending.plan, std::move(study));
  } else {
    study = {};
    pending.remainder = find_remainder(catalog, pending.plan);
  }
  return pending;
}

Remainder find_remainder(Catalog& catalog, const Plan& plan) {
  StudyState& study = catalog.open_study(plan.study.declared(catalog.models), plan.overwrite);
  const std::vector<std::uint32_t> rows = study.apply(plan, true);
  Remainder remainder;
  for (std::uint32_t point = 0; point < rows.size(); ++point) {
    const Assembly assembly = study.assemble(rows[point]);
    remainder.points_reused += assembly.complete() ? 1 : 0;
    remainder.runs_reused += plan.runs[point];
    if (assembly.lacks_theory && assembly.gaps.empty())
      remainder.missing.push_back({.point = point, .theory = true});
    bool theory = assembly.lacks_theory;
    for (const auto& [begin, end] : assembly.gaps) {
      remainder.missing.push_back({point, begin, end, std::exchange(theory, false)});
      remainder.runs_missing += end - begin;
    }
  }
  remainder.runs_reused -= remainder.runs_missing;
  remainder.missing.shrink_to_fit();
  return remainder;
}

}  // namespace etasweep
