// etasweep describe: the models' parameters, defaults and columns.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "job/job.hpp"
#include "models/registry.hpp"

namespace etasweep::cli {
namespace {

void print_parameters(const Declaration& model) {
  std::size_t width = 0;
  for (const Parameter& parameter : model.parameters) width = std::max(width, parameter.name.size());
  fmt::print("\nParameters:\n");
  for (const Parameter& parameter : model.parameters) {
    fmt::print("  {:{}}  {}\n", parameter.name, width, parameter.description);
    fmt::print("  {:{}}    {}\n", "", width, describe_values(parameter));
  }
}

std::string column_names(const Quantity& quantity) {
  std::vector<std::string> names;
  if (quantity.theory) names.push_back(quantity.theory_column());
  if (quantity.ensemble == Ensemble::fraction) names.push_back(quantity.name);
  if (quantity.ensemble == Ensemble::mean)
    names.insert(names.end(), {quantity.name + "_mean", quantity.name + "_sem"});
  return join(names, ", ");
}

void print_measure(const Declaration& model, const Measure& measure) {
  const auto time = std::find_if(
      model.parameters.begin(), model.parameters.end(),
      [&](const Parameter& parameter) { return parameter.is_time && parameter.used_by(measure.name); });
  fmt::print("\nmeasure: {} - {}\n", measure.name, measure.description);
  for (const Quantity& quantity : measure.quantities) {
    std::vector<std::string> axes = quantity.dimensions;
    if (quantity.over_time && time != model.parameters.end()) axes.insert(axes.begin(), time->name);
    fmt::print("  {}{}{}\n      {}\n", column_names(quantity),
               axes.empty() ? "" : fmt::format(" (over {})", join(axes, ", ")),
               quantity.keep.empty() ? "" : fmt::format(", with keep: [{}]", quantity.keep),
               quantity.description);
  }
}

int run_describe(const Arguments& arguments) {
  std::vector<std::string> names;
  bool found = false;
  for (const Model* model : all_models().built_in()) {
    const Declaration& declared = model->declaration();
    names.push_back(declared.name);
    if (!arguments.operands.empty() && to_lower(arguments.operands.front()) != declared.name) continue;
    fmt::print("{}model: {} - {}\n", found ? "\n\n" : "", declared.name, declared.description);
    print_parameters(declared);
    for (const Measure& measure : declared.measures) print_measure(declared, measure);
    found = true;
  }
  if (!found) {
    const std::string& word = arguments.operands.front();
    throw InputError(fmt::format("etasweep describe: unknown model '{}'; the models are {}{}", word,
                                 join(names, ", "), suggestion(word, names)));
  }
  fmt::print("\nWith keep: [runs], each X_mean also has X_median and X_runs.\n");
  return exit_done;
}

}  // namespace

Command describe_command() {
  return {.name = "describe",
          .summary = "Show the models' parameters, defaults and columns",
          .operands = "[MODEL]",
          .details = "Without MODEL it describes them all.\n\nExample:\n  etasweep describe batch\n",
          .run = run_describe};
}

}  // namespace etasweep::cli
