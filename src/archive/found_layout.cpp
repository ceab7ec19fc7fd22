#include "archive/found_layout.hpp"

#include <algorithm>

#include "archive/study_layout.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

template <class Enum>
Enum named(std::span<const std::string_view> names, const std::string& word) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) throw IoError("'" + word + "' is no outcome of a search");
  return static_cast<Enum>(found - names.begin());
}

double status_of(const Finding& finding) {
  const strategy::Outcome outcome = finding.result.outcome;
  if (outcome == strategy::Outcome::searching) return static_cast<double>(Status::pending);
  return static_cast<double>(outcome == strategy::Outcome::failed ? Status::failed : Status::done);
}

// By the parameters that the searches leave alone.
std::vector<std::pair<std::uint32_t, Finding>> in_order(const StudyHeader& header, const PointTable& points,
                                                        const Quest& quest, const Findings& by_row) {
  std::vector<std::pair<std::uint32_t, Finding>> findings(by_row.begin(), by_row.end());
  for (std::size_t column = points.width(); column-- > 0;) {
    if (std::ranges::count(quest.moving, header.schema()[column].name) > 0) continue;
    std::ranges::stable_sort(findings, value_before,
                             [&](const auto& entry) { return points.at(entry.first, column); });
  }
  return findings;
}

void write_found(ArchiveWriter& archive, const h5::Group& study, const StudyHeader& header,
                 const PointTable& points, const Quest& quest, const Findings& by_row) {
  const std::vector<std::pair<std::uint32_t, Finding>> findings = in_order(header, points, quest, by_row);
  const h5::Group group = study.create_group("found");
  PointTable units(points.width());
  std::vector<double> rows;
  for (const auto& [row, finding] : findings) {
    units.add(points.row(row));
    rows.push_back(row);
  }
  for (const char* name : {"model", "measure"})
    group.set_attribute(name, study.text_attribute(name).value_or(""));
  archive.add_dimension(group, "point", "the search's probe at the upper end of its range", rows);
  write_parameters(archive, group, header, units, quest.moving);

  std::vector<std::string> columns;
  const auto add = [&](const DatasetSpec& spec, auto get) {
    std::vector<decltype(get(Finding()))> values;
    values.reserve(findings.size());
    for (const auto& [row, finding] : findings) values.push_back(get(finding));
    h5::Dataset dataset = archive.add_dataset(group, spec);
    archive.write(dataset, 0, values);
    if (spec.role == "result") columns.push_back(spec.name);
    return dataset;
  };
  const auto result = [](std::string name, std::string long_name, h5::Type type = h5::Type::float64) {
    return DatasetSpec{std::move(name), std::move(long_name), "result", type, {"point"}};
  };
  const std::string& over = quest.over.front();
  add(result(over, over + " for " + quest.goal), [](const Finding& f) { return f.result.value; });
  add(result(over + "_low", "lower end of the 95% interval"), [](const Finding& f) { return f.result.low; });
  add(result(over + "_high", "upper end of the 95% interval"),
      [](const Finding& f) { return f.result.high; });
  add(result("runs_used", "runs of all probes", h5::Type::int64),
      [](const Finding& f) { return f.runs_used; });
  add(result("outcome", "how the search ended", h5::Type::text), [](const Finding& f) {
    return std::string(outcome_names.at(static_cast<std::size_t>(f.result.outcome)));
  }).set_attribute("choices", join({outcome_names.begin(), outcome_names.end()}, " "));
  add(result("remark", "what the search met", h5::Type::text), [](const Finding& f) {
    return std::string(remark_names.at(static_cast<std::size_t>(f.result.remark)));
  }).set_attribute("choices", join({remark_names.begin(), remark_names.end()}, " "));
  add({"status", "0 pending, 1 done, 2 failed", "bookkeeping", h5::Type::int8, {"point"}}, status_of);
  group.set_attribute("columns", join(columns, " "));
}

}  // namespace

void write_quest(ArchiveWriter& archive, const h5::Group& study, const StudyHeader& header,
                 const PointTable& points, const Quest& quest, const Findings& findings) {
  if (quest.strategy.empty()) return;
  study.set_attribute("strategy", quest.strategy);
  study.set_attribute("over", join(quest.over, " "));
  study.set_attribute("moving", join(quest.moving, " "));
  study.set_attribute("goal", quest.goal);
  study.set_attribute("range", quest.range);
  if (!findings.empty()) write_found(archive, study, header, points, quest, findings);
}

Quest read_quest(const StudyReader& study) {
  return {.strategy = study.attribute("strategy"),
          .over = split(study.attribute("over"), ' '),
          .moving = split(study.attribute("moving"), ' '),
          .goal = study.attribute("goal"),
          .range = study.attribute("range")};
}

Findings read_findings(const StudyReader& study) {
  if (!study.group().has_group("found")) return {};
  const StudyReader found = study.found();
  const std::string over = study.attribute("over");
  const auto numbers = [&](const std::string& name) { return found.dataset(name).numbers(); };
  const std::vector<double> rows = numbers("point");
  const std::vector<double> values = numbers(over);
  const std::vector<double> lows = numbers(over + "_low");
  const std::vector<double> highs = numbers(over + "_high");
  const std::vector<double> runs = numbers("runs_used");
  const std::vector<std::string> outcomes = found.dataset("outcome").texts();
  const std::vector<std::string> remarks = found.dataset("remark").texts();
  Findings findings;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!(rows[i] >= 0 && rows[i] < static_cast<double>(study.points())))
      throw IoError("a search has no probe");
    findings[static_cast<std::uint32_t>(rows[i])] = {
        {values.at(i), lows.at(i), highs.at(i), named<strategy::Outcome>(outcome_names, outcomes.at(i)),
         named<strategy::Remark>(remark_names, remarks.at(i))},
        runs.at(i)};
  }
  return findings;
}

}  // namespace etasweep
