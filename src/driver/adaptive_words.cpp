#include "driver/adaptive_words.hpp"

#include <fmt/core.h>

#include <map>

#include "core/text.hpp"

namespace etasweep {
namespace {

std::string counted_searches(std::size_t count) {
  return fmt::format("{} search{}", count, count == 1 ? "" : "es");
}

std::string spell_tolerance(strategy::Tolerance tolerance) {
  return tolerance.relative ? fmt::format("{:g}%", 100 * tolerance.amount) : format_number(tolerance.amount);
}

std::string count_outcomes(const std::vector<Finding>& findings) {
  std::map<strategy::Outcome, std::size_t> counts;
  for (const Finding& finding : findings) ++counts[finding.result.outcome];
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto& [outcome, count] : counts)
    words.push_back(fmt::format("{} {}", count, outcome_names.at(static_cast<std::size_t>(outcome))));
  return fmt::format("{} ({})", counted_searches(findings.size()), join(words, ", "));
}

}  // namespace

std::string counted_units(const Study& study) {
  const std::size_t units = study.points.size();
  if (study.adaptation && study.adaptation->search) return counted_searches(units);
  return counted(units, study.adaptation && study.adaptation->refinement ? "refined grid" : "point");
}

std::string describe_adaptation(const Study& study) {
  if (!study.adaptation) return {};
  const Adaptation& adaptation = *study.adaptation;
  const Quest& quest = adaptation.quest;
  std::string text;
  if (adaptation.search) {
    text = fmt::format("  search: {} from {}, for {}, to within {}\n", quest.over[0], quest.range, quest.goal,
                       spell_tolerance(adaptation.search->tolerance));
  }
  if (const std::optional<strategy::RefinementGoal>& goal = adaptation.refinement) {
    text = fmt::format("  refine: by {}, over {}\n", quest.goal,
                       counted(static_cast<unsigned>(goal->levels), "level"));
    for (std::size_t axis = 0; axis < quest.over.size(); ++axis) {
      const std::uint64_t steps = goal->sizes[axis] - 1;
      text += fmt::format("  {}: {} to {}, in {} values and at last {}\n", quest.over[axis],
                          format_number(adaptation.axes[axis](0)),
                          format_number(adaptation.axes[axis](static_cast<double>(steps))), steps + 1,
                          (steps << goal->levels) + 1);
    }
  }
  for (const Adaptation::Precision& wanted : adaptation.precision)
    text += fmt::format("  precision: {} to {}\n", wanted.quantity, spell_tolerance(wanted.tolerance));
  return text;
}

std::string describe_rehearsal(const Rehearsal& rehearsal) {
  const auto whole = [](double count) { return static_cast<unsigned long long>(std::round(count)); };
  return fmt::format(
      "  at most: {} of one core, should each take all that it may\n  to compute: about {} and {}{}",
      format_duration(rehearsal.most_core_seconds), counted(whole(rehearsal.points), "point"),
      counted(whole(rehearsal.runs), "run"), rehearsal.finished ? "" : " (projected from the first rounds)");
}

std::string conclusions(const Workload& workload) {
  std::string text;
  for (const std::unique_ptr<Campaign>& campaign : workload.campaigns()) {
    if (!campaign) continue;
    const Prober& prober = campaign->prober();
    const std::vector<Finding> findings = campaign->findings();
    text += fmt::format("{}: {}{} and {}", campaign->study().header.name,
                        findings.empty() ? "" : count_outcomes(findings) + " in ",
                        counted(prober.points_asked(), "point"),
                        counted(prober.counts().runs_reused + prober.counts().runs_missing, "run"));
    if (prober.imprecise_points() > 0) {
      text += fmt::format("; {} took all their runs without reaching the precision",
                          counted(prober.imprecise_points(), "point"));
    }
    text += '\n';
  }
  return text;
}

std::string describe_searches(const StudySummary& study) {
  constexpr std::size_t most_listed = 20;
  if (study.searches.empty()) return {};
  std::vector<Finding> findings;
  std::string lines;
  std::size_t open = 0;
  for (const auto& [point, finding] : study.searches) {
    findings.push_back(finding);
    const strategy::Result& result = finding.result;
    if ((result.outcome == strategy::Outcome::found && study.searches.size() > most_listed) ||
        ++open > most_listed)
      continue;
    const std::string interval =
        fmt::format(", {} from {:.6g} to {:.6g}", study.quest.over.at(0), result.low, result.high);
    lines += fmt::format("    {}{}{}{}, after {:.0f} runs\n", point, point.empty() ? "" : ": ",
                         outcome_names.at(static_cast<std::size_t>(result.outcome)),
                         std::isnan(result.low) ? "" : interval, finding.runs_used);
  }
  return fmt::format("  {}\n{}{}", count_outcomes(findings), lines,
                     open > most_listed ? "    and more: see --format json\n" : "");
}

}  // namespace etasweep
