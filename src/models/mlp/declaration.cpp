#include "models/mlp/declaration.hpp"

#include <iterator>

#include "models/activations/activation.hpp"
#include "models/training/parameters.hpp"

namespace etasweep::mlp {
namespace {

constexpr Bounds weight_bounds{.min = -1e12, .max = 1e12};

std::vector<Parameter> network_parameters() {
  return {
      {.name = "K",
       .description = "number of units in each hidden layer",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 1e9},
       .notation = {.role = Role::size, .label = "width"}},
      {.name = "depth",
       .description = "number of hidden layers",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 10000},
       .default_value = 1,
       .notation = {.label = "depth", .symbol = "L"}},
      activation_parameter("activation", "activation function of the hidden units, other than sign", "tanh"),
      {.name = "scaling",
       .description = "exponent s with which the output is divided by K^(s/2)",
       .bounds = {.min = 0, .max = 1},
       .aliases = {{"lazy", 0}, {"rich", 1}},
       .default_value = 0,
       .notation = {.label = "scaling", .symbol = "s"}},
      {.name = "loss",
       .description = "loss of one example",
       .type = ParameterType::choice,
       .choices = {"squared", "cross_entropy"}},
      {.name = "init_scale",
       .description = "standard deviation of the initial weights",
       .bounds = {.min = 0, .max = 1e6},
       .default_value = 1,
       .notation = {.label = "initial scale", .symbol = R"(\sigma_0)"}},
      {.name = "W0",
       .description = "initial weights of the first layer, a row for each unit",
       .bounds = weight_bounds,
       .network = NetworkShape::matrix},
      {.name = "W0_deep",
       .description = "initial weights of the further hidden layers, a row for each unit of each",
       .bounds = weight_bounds,
       .network = NetworkShape::matrix},
      {.name = "w0",
       .description = "initial weights of the last layer, output after output",
       .bounds = weight_bounds,
       .network = NetworkShape::vector},
      {.name = "eta_w",
       .description = "learning rate of the last layer",
       .bounds = {.min = 0, .max = 1e12},
       .default_from = "eta",
       .notation = {.label = "last layer's rate"}},
      {.name = "teacher",
       .description = "output function of the teacher of Gaussian examples",
       .type = ParameterType::choice,
       .choices = {"linear", "tanh", "erf", "sign", "relu"}},
      {.name = "gain",
       .description = "factor on the teacher's field",
       .bounds = {.min = 1e-12, .max = 1e12},
       .default_value = 1},
  };
}

std::vector<Parameter> reading_parameters() {
  return {
      {.name = "test_size",
       .description = "number of new Gaussian examples on which each run is tested",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 4e9},
       .default_value = 2000,
       .readout_only = true},
      {.name = "track_sharpness",
       .description = "when runs find their sharpness: auto means where that is cheap",
       .type = ParameterType::choice,
       .choices = {"auto", "always", "never"},
       .measures = {"curve"},
       .unused_reason = "eta_lazy always needs the sharpness",
       .readout_only = true},
      {.name = "t_max",
       .description = "number of steps within which a run counts as diverging",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 1e12},
       .default_value = 1000,
       .measures = {"critical"},
       .unused_reason = "a curve lasts until its last t",
       .readout_only = true},
  };
}

std::vector<Parameter> declared_parameters() {
  std::vector<Parameter> parameters = training::training_parameters(not_a_number);
  parameters[find_parameter(parameters, "eta")].measures = {"curve"};
  parameters[find_parameter(parameters, "batch_size")].description +=
      "; without it all, or 1 if they are fresh";
  std::ranges::move(network_parameters(), std::back_inserter(parameters));
  std::ranges::move(reading_parameters(), std::back_inserter(parameters));
  return parameters;
}

std::vector<Quantity> declared_curve() {
  const std::vector<Quantity> own = {
      {.name = "et_peak",
       .description = "largest loss of a batch so far",
       .theory = false,
       .notation = {Role::error, "peak loss", ""}},
      {.name = "sharpness",
       .description = "top eigenvalue of the Hessian of the training error, times K^s",
       .notation = {.label = "sharpness"}},
      {.name = "overshot",
       .description = "fraction of runs in which a batch's loss has risen above the first one's",
       .theory = false,
       .ensemble = Ensemble::fraction,
       .notation = {.label = "overshot fraction"}},
      {.name = "accuracy",
       .description = "share of the test examples, or else of the training ones, that are put in their class",
       .theory = false,
       .keep = "accuracy",
       .notation = {.label = "accuracy"}}};
  std::vector<Quantity> quantities = training::curve_quantities();
  for (const Quantity& quantity : own) quantities.emplace_back(quantity).over_time = true;
  return quantities;
}

}  // namespace

Declaration make_declaration() {
  return {
      .name = "mlp",
      .description = "a network of any width and depth, from lazy to rich, on Gaussian examples or on a file",
      .parameters = declared_parameters(),
      .measures =
          {{.name = "curve",
            .description = "errors and sharpness after t steps",
            .quantities = declared_curve()},
           {.name = "critical",
            .description = "the learning rates at which the start turns unstable, and runs diverge",
            .quantities = {{.name = "eta_lazy",
                            .description = "learning rate above which the initial weights are unstable",
                            .notation = {Role::boundary, "edge of the lazy phase", R"(\eta_\mathrm{lazy})"}},
                           {.name = "eta_c",
                            .description = "least learning rate at which a run diverges",
                            .theory = false}}}},
      .engines = {{Engine::direct, "direct"}}};
}

}  // namespace etasweep::mlp
