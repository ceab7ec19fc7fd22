#include "store/summary.hpp"

#include <algorithm>
#include <set>

#include "store/state_names.hpp"

namespace etasweep {
namespace {

constexpr std::size_t failures_listed = 10;

std::vector<SearchSummary> summarise_searches(const StudyState& study) {
  std::vector<SearchSummary> searches;
  const std::vector<Parameter>& schema = study.header.schema();
  for (const auto& [row, finding] : study.findings) searches.push_back({.finding = finding});
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const auto value = [&](const auto& entry) { return study.points.at(entry.first, i); };
    const auto differs = [&](const auto& entry) {
      return !same_value(value(entry), value(*study.findings.begin()));
    };
    if (std::ranges::none_of(study.findings, differs) ||
        std::ranges::count(study.quest.moving, schema[i].name) > 0)
      continue;
    auto search = searches.begin();
    for (const auto& entry : study.findings) {
      std::string& point = (search++)->point;
      point += (point.empty() ? "" : " ") + schema[i].name + "=" + schema[i].format(value(entry));
    }
  }
  return searches;
}

StudySummary summarise_study(const StudyState& study) {
  StudySummary summary{.name = study.header.name,
                       .model = study.header.declaration().name,
                       .measure = study.header.measure,
                       .points = study.points.size(),
                       .quest = study.quest,
                       .searches = summarise_searches(study),
                       .awaits_points = study.awaits_points};
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    const PointState& state = study.states[row];
    const Assembly assembly = study.assemble(row);
    summary.runs_wanted += state.runs_wanted;
    summary.runs_done += state.runs_wanted;
    for (const auto& [begin, end] : assembly.gaps) summary.runs_done -= end - begin;
    summary.theories_done += assembly.lacks_theory ? 0 : 1;
    summary.points_done += assembly.complete() ? 1 : 0;
    if (assembly.complete() || state.message == 0) continue;
    if (++summary.points_failed <= failures_listed) {
      summary.failures.push_back({study.point(row).identity(), study.messages[state.message]});
    }
  }
  return summary;
}

}  // namespace

std::vector<StudySummary> summarise(const Catalog& catalog) {
  std::vector<StudySummary> summaries;
  summaries.reserve(catalog.studies.size());
  for (const auto& [name, study] : catalog.studies) summaries.push_back(summarise_study(study));
  return summaries;
}

bool all_complete(const std::vector<StudySummary>& studies) {
  return std::all_of(studies.begin(), studies.end(),
                     [](const StudySummary& study) { return study.complete(); });
}

std::vector<std::string> needless_states(const Catalog& catalog, std::vector<std::string> names) {
  std::set<std::string> needed;
  for (const auto& [name, study] : catalog.studies) {
    for (std::size_t row = 0; row < study.points.size(); ++row) {
      const std::uint32_t finished = study.assemble(row).complete() ? study.states[row].runs_wanted : 0;
      const auto first_from = [&, &header = study.header, point = study.point(row)](std::uint32_t run) {
        return std::ranges::lower_bound(names, state_name_start(header, point, run));
      };
      needed.insert(first_from(finished), first_from(UINT32_MAX));
    }
  }
  std::erase_if(names, [&](const std::string& name) { return needed.contains(name); });
  return names;
}

std::string progress_mark(const std::vector<StudySummary>& studies, const ArchivePaths& paths) {
  std::uint64_t theories = 0;
  std::uint64_t runs = 0;
  for (const StudySummary& study : studies) {
    theories += study.theories_done;
    runs += study.runs_done;
  }
  std::string states;
  for (const std::string& name : paths.saved_states())
    states.append(name).append(file_fingerprint(paths.state(name)));
  return std::to_string(theories) + "-" + std::to_string(runs) +
         (states.empty() ? "" : "-" + hash128(states).hex());
}

}  // namespace etasweep
