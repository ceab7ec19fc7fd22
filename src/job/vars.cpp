#include "job/vars.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "formula/formula.hpp"
#include "job/keys.hpp"
#include "models/columns.hpp"
#include "models/network_text.hpp"

namespace etasweep::job {
namespace {

std::string var_fault(const std::string& name, const Declaration& declared) {
  if (!is_identifier(name)) return "must be made of letters, digits and _, and begin with a letter";
  if (find_parameter(declared.parameters, name) < declared.parameters.size())
    return fmt::format("is a parameter of model {}, and so belongs under params", declared.name);
  if (is_reserved_in_formulas(name)) return "has a meaning of its own in formulas";
  if (contains(case_keys(), name) || is_reserved_name(name) || contains(result_names(declared), name))
    return "is the name of a column in the archive";
  return {};
}

bool has_words(const Node& node) {
  return node.is_scalar() ? !parse_number(node.text) : std::ranges::any_of(node.children(), has_words);
}

bool networks_differ(const Node& root) {
  const Node* network = root.find("network");
  const Node* cases = root.find("cases");
  const auto has_network = [](const Node& one_case) {
    return std::ranges::any_of(one_case.children(),
                               [](const Node& entry) { return to_lower(entry.key) == "network"; });
  };
  return (network != nullptr && has_words(*network)) ||
         (cases != nullptr && std::ranges::any_of(cases->children(), has_network));
}

/// The signs in -0,5 and 1e-3;2 are no operators: those are slips in numbers, which have hints of their own.
bool has_operator(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::string_view("*/^()<>=").find(text[i]) != std::string_view::npos) return true;
    const bool is_exponent =
        i > 1 && (text[i - 1] == 'e' || text[i - 1] == 'E') && text[i - 2] >= '.' && text[i - 2] <= '9';
    const bool starts_number = i == 0 && text.size() > 1 && text[1] >= '.' && text[1] <= '9';
    if ((text[i] == '+' || text[i] == '-') && !is_exponent && !starts_number) return true;
  }
  return false;
}

}  // namespace

void declare_vars(const Node& root, Declaration& declared, Problems& problems) {
  std::vector<Parameter> added;
  const Node* vars = root.find("vars");
  for (const Node& entry : vars != nullptr && vars->is_map() ? vars->children() : std::span<const Node>()) {
    if (report_split_number(entry, problems)) continue;
    if (const std::string fault = var_fault(entry.key, declared); !fault.empty()) {
      problems.add(entry.key_place, fmt::format("the var '{}' {}", excerpt(entry.key), fault));
      continue;
    }
    added.push_back(
        {.name = entry.key, .description = "a var of the job", .readout_only = true, .is_var = true});
  }
  if (networks_differ(root)) {
    added.push_back({.name = network_text_name,
                     .description = "the point's own vectors and matrices",
                     .type = ParameterType::text,
                     .readout_only = true,
                     .added_later = true,
                     .is_var = true});
  }
  std::ranges::sort(added, {}, &Parameter::name);
  declared.parameters.insert(declared.parameters.end(), added.begin(), added.end());
}

Names boundary_columns(const Declaration& declared, const Parameter& parameter) {
  const Measure* measure = declared.measure(boundary_measure);
  if (measure == nullptr || (parameter.used_by(boundary_measure) && !parameter.is_var)) return {};
  Names columns;
  for (const Quantity& quantity : measure->quantities) {
    if (quantity.theory && !quantity.over_time && quantity.dimensions.empty() && quantity.keep.empty())
      columns.push_back(quantity.theory_column());
  }
  return columns;
}

Names FormulaReader::usable_names(const Parameter& parameter) const {
  Names names;
  for (const Parameter& other : header_.schema()) {
    const bool is_used = header_.measure.empty() || other.used_by(header_.measure);
    if (other.is_number() && !other.is_time && is_used) names.push_back(other.name);
  }
  const Names columns = boundary_columns(header_.declaration(), parameter);
  names.insert(names.end(), columns.begin(), columns.end());
  return names;
}

bool FormulaReader::is_formula(const Node& node, const Parameter& parameter) const {
  if (!parameter.is_number() || node.text.empty() || parameter.parse(node.text)) return false;
  return has_operator(node.text) || node.text == "pi" ||
         (is_identifier(node.text) &&
          (parameter.aliases.empty() || contains(usable_names(parameter), node.text)));
}

std::string FormulaReader::why_unusable(const std::string& name, const Parameter& parameter) const {
  const Declaration& declared = header_.declaration();
  const Names usable = usable_names(parameter);
  if (parameter.is_time) return "the times are shared by all points, and so cannot depend on " + name;
  if (contains(usable, name)) return {};
  if (const std::size_t index = find_parameter(declared.parameters, name);
      index < declared.parameters.size()) {
    const Parameter& other = declared.parameters[index];
    if (!other.is_number()) return name + " is no number";
    return name + (other.is_time ? " is the time, which has many values at each point"
                                 : " is not used by measure " + header_.measure);
  }
  if (contains(boundary_columns(declared, {.is_var = true}), name))
    return fmt::format("{} itself depends on {}", name, parameter.name);
  const std::string hint = suggestion(name, usable);
  return fmt::format("the name '{}' is unknown{}", name, hint.empty() ? "; list it under vars" : hint);
}

std::optional<Names> FormulaReader::check(const Node& node, const Parameter& parameter) const {
  try {
    Names names = Formula(node.text).names();
    for (const std::string& name : names) {
      if (const std::string why = why_unusable(name, parameter); !why.empty()) throw InputError(why);
    }
    return names;
  } catch (const InputError& error) {
    problems_.add(node.place,
                  fmt::format("{} = {}, but {} must be {} or a formula; as a formula, {}", parameter.name,
                              excerpt(node.text), parameter.name, parameter.requirement(), error.what()));
    return std::nullopt;
  }
}

bool mentions(const Node& node, const std::string& name) {
  const auto has_name = [&](const Node& child) { return mentions(child, name); };
  if (!node.is_scalar()) return std::ranges::any_of(node.children(), has_name);
  try {
    return contains(Formula(node.text).names(), name);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace etasweep::job
