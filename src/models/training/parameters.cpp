#include "models/training/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "models/study.hpp"
#include "models/training/data_set.hpp"
#include "models/training/example_count.hpp"

namespace etasweep::training {
namespace {

constexpr Bounds up_to_a_trillion{.min = 0, .max = 1e12};

Parameter of_curves(Parameter parameter, std::string reason) {
  parameter.measures = {"curve"};
  parameter.unused_reason = std::move(reason);
  return parameter;
}

std::vector<Parameter> example_parameters() {
  return {
      {.name = "N",
       .description = "number of Gaussian inputs",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 1e12}},
      {.name = "alpha",
       .description = "reused Gaussian examples per input, P/N; without it they are fresh",
       .bounds = {.min = 1e-12, .max = 1e12}},
      {.name = "data",
       .description = "file of training examples",
       .type = ParameterType::file,
       .digest = data::digest_of},
      {.name = "test_data",
       .description = "file of test examples",
       .type = ParameterType::file,
       .readout_only = true,
       .digest = data::digest_of},
      {.name = "target",
       .description = "column of the labels, by name or from 1; without it the last",
       .type = ParameterType::text},
      {.name = "standardize",
       .description = "shift and scale of a file's inputs, by its training rows",
       .type = ParameterType::choice,
       .choices = {"none", "center", "unit"}},
      {.name = "spectrum_exponent",
       .description = "power a with which the variance of input k falls",
       .bounds = {.min = 0, .max = 10},
       .default_value = 0,
       .notation = {.label = "spectrum exponent", .symbol = "a"}},
      {.name = "teacher_exponent",
       .description = "power b with which the share of input k in the teacher's field falls",
       .bounds = {.min = -10, .max = 10},
       .default_from = "spectrum_exponent",
       .notation = {.label = "teacher exponent", .symbol = "b"}},
      {.name = "noise",
       .description = "standard deviation of the noise on the training labels",
       .bounds = up_to_a_trillion,
       .default_value = 0},
      {.name = "spectrum",
       .description = "variances of the inputs, in place of the power law",
       .bounds = up_to_a_trillion,
       .network = NetworkShape::vector},
      {.name = "teacher_weights",
       .description = "weights of the linear teacher, in place of the power law",
       .bounds = {.min = -1e12, .max = 1e12},
       .network = NetworkShape::vector},
  };
}

std::vector<Parameter> step_parameters(double default_batch_size) {
  return {
      {.name = "batch_size",
       .description = "examples in a batch",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 1e12},
       .default_value = default_batch_size,
       .notation = {.label = "batch size", .symbol = "B"}},
      {.name = "sampling",
       .description = "how a batch is taken from reused examples",
       .type = ParameterType::choice,
       .choices = {"subset", "replace", "shuffle"}},
      {.name = "eta",
       .description = "learning rate",
       .bounds = {.min = 0, .max = 1e12, .min_excluded = true},
       .required = true,
       .measures = {"curve", "stability"},
       .unused_reason = "the learning rate is what measure: critical finds"},
      {.name = "optimizer",
       .description = "rule for a step, as in PyTorch",
       .type = ParameterType::choice,
       .choices = {"sgd", "nesterov", "sign", "adam", "adamw"}},
      {.name = "momentum",
       .description = "momentum, which is Adam's beta1",
       .bounds = {.min = 0, .max = 0.9999},
       .default_value = 0},
      {.name = "beta2",
       .description = "decay of Adam's mean squared gradient",
       .bounds = {.min = 0, .max = 1, .max_excluded = true},
       .default_value = 0.999,
       .notation = {.label = "Adam's decay", .symbol = R"(\beta_2)"}},
      {.name = "weight_decay",
       .description = "strength of the weight decay",
       .bounds = up_to_a_trillion,
       .default_value = 0,
       .notation = {.label = "weight decay", .symbol = R"(\gamma)"}},
      {.name = "schedule",
       .description = "factor on the learning rate, as a formula in t",
       .type = ParameterType::text,
       .choices = {"1"}},
      of_curves({.name = "t",
                 .description = "number of steps",
                 .type = ParameterType::integer,
                 .bounds = {.min = 0, .max = 1e15},
                 .required = true,
                 .is_time = true},
                "only measure: curve records the training at given times"),
      of_curves({.name = "threshold",
                 .description = "error below which a run has converged",
                 .bounds = positive,
                 .default_value = 0.001,
                 .readout_only = true},
                "only a curve counts converged runs"),
  };
}

}  // namespace

std::vector<Parameter> training_parameters(double default_batch_size) {
  std::vector<Parameter> parameters = example_parameters();
  for (Parameter& parameter : step_parameters(default_batch_size)) parameters.push_back(std::move(parameter));
  return parameters;
}

std::vector<Quantity> curve_quantities() {
  std::vector<Quantity> quantities = {
      {.name = "eg", .description = "generalisation error"},
      {.name = "et", .description = "training error"},
      {.name = "diverged",
       .description = "fraction of runs that have diverged",
       .theory = false,
       .ensemble = Ensemble::fraction},
      {.name = "converged",
       .description = "fraction of runs with an error below the threshold",
       .theory = false,
       .ensemble = Ensemble::fraction},
      {.name = "log_eg", .description = "natural logarithm of the generalisation error", .theory = false}};
  for (Quantity& quantity : quantities) quantity.over_time = true;
  return quantities;
}

void normalise_training(const std::vector<Parameter>& schema, std::vector<double>& values) {
  const auto value = [&](std::string_view name) { return values[find_parameter(schema, name)]; };
  const auto reset = [&](std::string_view name) {
    const std::size_t index = find_parameter(schema, name);
    values[index] = default_of(schema, index, values);
  };
  if (!OptimizerSettings{.method = static_cast<Method>(value("optimizer"))}.is_adam()) reset("beta2");
  if (!std::isnan(value("data"))) return;
  reset("standardize");
  if (std::isnan(value("alpha"))) reset("sampling");
}

Training::Training(const Request& request) : eta(request.point["eta"]) {
  const Point& point = request.point;
  if (std::isnan(point["data"])) {
    law.emplace(request);
    N = law->N;
    source = std::isnan(point["alpha"]) ? Source::fresh : Source::drawn;
    batches.examples = source == Source::fresh ? infinity : example_count(point["alpha"], N);
  } else {
    const auto table = table_of(point, "data");
    source = Source::file;
    N = static_cast<double>(table->columns - 1);
    batches.examples = static_cast<double>(table->rows);
    if (!std::isnan(point["test_data"]))
      test_examples = static_cast<double>(table_of(point, "test_data")->rows);
  }
  batches.sampling = static_cast<Sampling>(point["sampling"]);
  batches.size = point["batch_size"];
  if (std::isnan(batches.size)) batches.size = source == Source::fresh ? 1 : batches.examples;
  if (batches.sampling != Sampling::replace) batches.size = std::min(batches.size, batches.examples);
  optimizer = {.method = static_cast<Method>(point["optimizer"]),
               .momentum = point["momentum"],
               .beta2 = point["beta2"],
               .weight_decay = point["weight_decay"]};
}

CurveRecord::CurveRecord(const Request& request)
    : threshold_(request.point["threshold"]),
      has_eg_(std::isnan(request.point["data"]) || !std::isnan(request.point["test_data"])) {}

bool CurveRecord::write(const Errors& errors, std::size_t time, Values& values, std::size_t row) const {
  const std::span<double> diverged = values.of("diverged", row), converged = values.of("converged", row);
  const double error = has_eg_ ? errors.eg : errors.et;
  if (!(error <= limit_) || !std::isfinite(errors.et)) {
    std::ranges::fill(diverged.subspan(time), 1);
    std::ranges::fill(converged.subspan(time), 0);
    return false;
  }
  diverged[time] = 0;
  converged[time] = error < threshold_ ? 1 : 0;
  values.of("et", row)[time] = errors.et;
  if (!has_eg_) return true;
  values.of("eg", row)[time] = errors.eg;
  values.of("log_eg", row)[time] = std::log(std::max(errors.eg, 1e-16));
  return true;
}

}  // namespace etasweep::training
