// Axes and parameters in words.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "job/job.hpp"
#include "strategy/adaptation.hpp"

namespace etasweep {
namespace {

std::string spell_value(const Parameter& parameter, double value) {
  for (const Alias& alias : parameter.aliases) {
    if (same_value(alias.value, value)) return alias.name;
  }
  return std::isnan(value) ? "not given" : parameter.format(value);
}

std::string spell_values(const Parameter& parameter, const std::vector<double>& values) {
  constexpr std::size_t most_in_full = 8;
  const bool in_full = values.size() <= most_in_full;
  std::vector<std::string> words;
  for (std::size_t i = 0; i < (in_full ? values.size() : 3); ++i)
    words.push_back(spell_value(parameter, values[i]));
  if (in_full) return join(words, ", ");
  return fmt::format("{}, ..., {} ({} values)", join(words, ", "), spell_value(parameter, values.back()),
                     values.size());
}

bool is_default_everywhere(const Study& study, std::size_t column, const std::vector<double>& levels) {
  const std::vector<Parameter>& schema = study.header.schema();
  if (schema[column].default_from.empty()) {
    return levels.size() == 1 && same_value(levels.front(), default_of(schema, column, {}));
  }
  const std::size_t origin = find_parameter(schema, schema[column].default_from);
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    if (!same_value(study.points.at(row, column), study.points.at(row, origin))) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> describe_axes(const Study& study) {
  const StudyHeader& header = study.header;
  std::vector<std::string> lines;
  std::vector<std::string> fixed;
  for (std::size_t column = 0; column < header.schema().size(); ++column) {
    const Parameter& parameter = header.schema()[column];
    if (parameter.is_time || header.shared_array(parameter.name) != nullptr) continue;
    if (study.adaptation && std::ranges::count(study.adaptation->quest.moving, parameter.name) > 0) continue;
    const std::vector<double> levels = study.points.levels(column);
    if (is_default_everywhere(study, column, levels)) continue;
    if (parameter.is_var && !parameter.is_number()) {
      lines.push_back(fmt::format("network: {}", counted(levels.size(), "form")));
    } else if (levels.size() == 1) {
      fixed.push_back(parameter.name + " = " + spell_value(parameter, levels.front()));
    } else {
      lines.push_back(parameter.name + ": " + spell_values(parameter, levels));
    }
  }
  if (const Parameter* time = header.time_parameter()) {
    lines.push_back(time->name + " (time): " + spell_values(*time, header.times));
  }
  for (const NetworkArray& array : header.network) {
    fixed.push_back(array.columns == 0
                        ? fmt::format("{} = a vector of {}", array.name, array.rows)
                        : fmt::format("{} = a {} x {} matrix", array.name, array.rows, array.columns));
  }
  if (!fixed.empty()) lines.push_back("fixed: " + join(fixed, ", "));
  return lines;
}

std::string describe_values(const Parameter& parameter) {
  std::vector<std::string> facts = {parameter.requirement()};
  if (parameter.required) {
    facts.emplace_back("required");
  } else if (!parameter.default_from.empty()) {
    facts.push_back("default: as " + parameter.default_from);
  } else {
    const double value = parameter.choices.empty() ? parameter.default_value : 0;
    facts.push_back(fmt::format("default: {}", spell_value(parameter, value)));
  }
  if (!parameter.measures.empty())
    facts.push_back(fmt::format("only for {}", join(parameter.measures, ", ")));
  if (parameter.is_time) facts.emplace_back("one run records all its values");
  if (parameter.network == NetworkShape::vector) facts.emplace_back("or a vector under network");
  if (parameter.network == NetworkShape::matrix) facts.emplace_back("or a matrix under network");
  return join(facts, "; ");
}

}  // namespace etasweep
