#include "job/ties.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "job/network.hpp"

namespace etasweep::job {

Boundaries::Boundaries(const StudyHeader& study) : header_(study) {
  header_.measure = boundary_measure;
  header_.keep.clear();
  header_.times.clear();
  std::erase_if(header_.network, [&](const NetworkArray& array) {
    return !study.schema()[find_parameter(study.schema(), array.name)].used_by(boundary_measure);
  });
}

double Boundaries::value(const std::string& column, std::vector<double> point) {
  const std::vector<Parameter>& schema = header_.schema();
  const bool vars_matter = find_parameter(schema, network_text_name) < schema.size();
  const Point given(schema, point);
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].is_var ? !vars_matter : !schema[i].used_by(boundary_measure) || given.at_default(i))
      point[i] = default_of(schema, i, point);
  }
  header_.model->normalise(boundary_measure, point);
  auto found = known_.find(to_bytes(point));
  if (found == known_.end()) {
    const Request request{header_, Point(schema, point)};
    std::vector<Problem> problems = check_own_arrays(request.point);
    if (problems.empty()) problems = header_.model->check(request);
    if (!problems.empty())
      throw InputError(fmt::format("{} cannot be had: {}", column, problems.front().message));
    Values theory(header_.theory_layout(request.point), 1);
    header_.model->theory(request, theory, {});
    found = known_.emplace(to_bytes(point), std::move(theory)).first;
  }
  Values& theory = found->second;
  const auto slot = std::ranges::find(theory.layout().slots(), column,
                                      [](const Slot& each) { return each.quantity->theory_column(); });
  const double value = theory.data()[slot->offset];
  if (std::isfinite(value)) return value;
  throw InputError(fmt::format("{} is {} here{}{}", column, format_number(value),
                               theory.notes().empty() ? "" : ": ", join(theory.notes(), "; ")));
}

Ties::Step Ties::step_for(std::size_t column, const std::vector<Rule>& rules) const {
  const std::vector<Parameter>& schema = study_->schema();
  const Rule& rule = rules[column];
  if (rule.formula == nullptr)
    return {.column = column, .needs = {find_parameter(schema, schema[column].default_from)}};
  Step step{
      .column = column, .text = rule.formula->text, .formula = std::make_shared<Formula>(rule.formula->text)};
  for (const std::string& name : step.formula->names()) {
    const std::size_t input = step.inputs.emplace_back(find_parameter(schema, name));
    for (std::size_t i = 0; i < schema.size(); ++i) {
      // A rate that only copies this one varies with it on the way to the boundary.
      const bool follows = rules[i].copies_default && schema[i].default_from == schema[column].name;
      const bool shapes_boundary =
          !schema[i].is_var && schema[i].is_number() && schema[i].used_by(boundary_measure) && !follows;
      if (i == input || (input == schema.size() && shapes_boundary)) step.needs.push_back(i);
    }
  }
  return step;
}

std::optional<Ties> Ties::in_order(const StudyHeader& study, const std::vector<Rule>& rules,
                                   Boundaries& boundaries, Problems& problems) {
  Ties ties(study, boundaries);
  std::vector<bool> done(rules.size());
  std::vector<std::size_t> path;
  const std::function<bool(std::size_t)> visit = [&](std::size_t column) {
    if (done[column] || (rules[column].formula == nullptr && !rules[column].copies_default)) return true;
    if (const auto again = std::ranges::find(path, column); again != path.end()) {
      Names cycle;
      for (auto each = again; each != path.end(); ++each) cycle.push_back(study.schema()[*each].name);
      const auto written =
          std::find_if(again, path.end(), [&](std::size_t i) { return rules[i].formula != nullptr; });
      problems.add(rules[*written].formula->place,
                   fmt::format("the formulas form a cycle: {} needs {}; give one of them numbers",
                               join(cycle, " needs "), cycle.front()));
      return false;
    }
    path.push_back(column);
    Step step = ties.step_for(column, rules);
    if (!std::ranges::all_of(step.needs, visit)) return false;
    path.pop_back();
    done[column] = true;
    ties.steps_.push_back(std::move(step));
    return true;
  };
  for (std::size_t column = 0; column < rules.size(); ++column) {
    if (!visit(column)) return std::nullopt;
  }
  return ties;
}

double Ties::value_of(const Step& step, const std::vector<double>& point) const {
  const Parameter& parameter = study_->schema()[step.column];
  arguments_.clear();
  for (const std::size_t input : step.inputs) {
    const std::string& name = step.formula->names()[arguments_.size()];
    arguments_.push_back(input < point.size() ? point[input] : boundaries_->value(name, point));
    if (std::isnan(arguments_.back()))
      throw InputError(name + " has no number here; give it one under params");
  }
  const double value = step.formula->rounded_value(arguments_);
  const double whole = parameter.type == ParameterType::integer ? std::round(value) : value;
  if (parameter.accepts(whole)) return whole;
  throw InputError(fmt::format("that gives {}, and {} ({}) must be {}", format_number(whole), parameter.name,
                               parameter.description, parameter.requirement()));
}

std::optional<Problem> Ties::complete(std::vector<double>& point) const {
  for (const Step& step : steps_) {
    try {
      point[step.column] = step.formula ? value_of(step, point) : point[step.needs.front()];
    } catch (const InputError& error) {
      const std::string& name = study_->schema()[step.column].name;
      return Problem{name, fmt::format("{} = {}, but {}", name, excerpt(step.text), error.what())};
    }
  }
  study_->model->normalise(study_->measure, point);
  return std::nullopt;
}

void Ties::for_each_tie(const std::function<void(std::size_t, std::size_t)>& visit) const {
  std::vector<bool> by_formula(study_->schema().size());
  for (const Step& step : steps_) {
    by_formula[step.column] = step.formula || by_formula[step.needs.front()];
    if (!by_formula[step.column]) continue;
    for (const std::size_t need : step.needs) visit(step.column, need);
  }
}

}  // namespace etasweep::job
