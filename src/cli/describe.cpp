// etasweep describe: the models' parameters, defaults and columns.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/own_models.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "job/job.hpp"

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

void print_model(const Declaration& model) {
  fmt::print("model: {} - {}\n", model.name, model.description);
  print_parameters(model);
  for (const Measure& measure : model.measures) print_measure(model, measure);
}

const Model& model_named(const std::string& word, const Models& models) {
  if (const Model* model = models.find(word)) return *model;
  if (word.find_first_of("./") != std::string::npos)
    return models.load(std::filesystem::absolute(word).lexically_normal());
  throw InputError(
      fmt::format("etasweep describe: unknown model '{}'; the models are {}, or the path of your own{}", word,
                  join(models.names(), ", "), suggestion(word, models.names())));
}

int run_describe(const Arguments& arguments) {
  const Models models = usable_models();
  const std::vector<const Model*> described =
      arguments.operands.empty() ? models.built_in()
                                 : std::vector{&model_named(arguments.operands.front(), models)};
  for (const Model* model : described) {
    if (model != described.front()) fmt::print("\n\n");
    print_model(model->declaration());
  }
  fmt::print("\nWith keep: [runs], each X_mean also has X_median and X_runs.\n");
  return exit_done;
}

}  // namespace

Command describe_command() {
  return {.name = "describe",
          .summary = "Show the models' parameters, defaults and columns",
          .operands = "[MODEL]",
          .details =
              "Without MODEL it describes them all.\n\nExamples:\n  etasweep describe batch\n  etasweep "
              "describe ./mine.py\n",
          .run = run_describe};
}

}  // namespace etasweep::cli
