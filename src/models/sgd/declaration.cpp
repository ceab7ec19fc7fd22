#include "models/sgd/declaration.hpp"

#include "models/training/parameters.hpp"

namespace etasweep::sgd {
namespace {

std::vector<Parameter> declared_parameters() {
  std::vector<Parameter> parameters = training::training_parameters(1);
  Parameter& schedule = parameters[find_parameter(parameters, "schedule")];
  schedule.measures = {"curve"};
  schedule.unused_reason =
      "growth rates are those of a constant eta; use measure: curve, with a search for the best eta";
  parameters.push_back({.name = "closure",
                        .description = "theory of the gradient's noise on reused examples",
                        .type = ParameterType::choice,
                        .choices = {"auto", "exact", "gaussian"},
                        .readout_only = true});
  parameters.push_back({.name = "horizon",
                        .description = "steps of burn-in, and again of measurement",
                        .type = ParameterType::integer,
                        .bounds = {.min = 1, .max = 1e12},
                        .default_value = 2000,
                        .measures = {"stability", "critical"},
                        .unused_reason = "a curve lasts until its last t",
                        .readout_only = true});
  parameters.push_back({.name = "t_runs",
                        .description = "most steps that a run takes, where theory is to go further",
                        .type = ParameterType::integer,
                        .bounds = {.min = 0, .max = 1e15},
                        .measures = {"curve"},
                        .unused_reason = "its runs last for twice the horizon",
                        .readout_only = true});
  return parameters;
}

Quantity of_theory(std::string name, std::string description, Notation notation = {}) {
  return {.name = std::move(name),
          .description = std::move(description),
          .ensemble = Ensemble::none,
          .notation = std::move(notation)};
}

std::vector<Measure> declared_measures() {
  const std::string critical_rate = "learning rate above which runs diverge";
  const Quantity eta_var = of_theory("eta_var", "learning rate above which the mean error diverges",
                                     {Role::boundary, "edge of finite variance", R"(\eta_\mathrm{var})"});
  std::vector<Measure> measures = {
      {.name = "curve", .description = "errors after t steps", .quantities = training::curve_quantities()},
      {.name = "stability",
       .description = "how fast a departure from the fixed point grows, typically and in mean square",
       .quantities = {{.name = "rate",
                       .description =
                           "growth of the log of the squared departure from the fixed point, per step"},
                      {.name = "unstable", .description = "probability that training diverges"},
                      of_theory("rate_var", "growth of the log of the mean squared departure, per step",
                                {.label = "growth rate of the mean", .symbol = R"(r_\mathrm{var})"}),
                      of_theory("eta_c", critical_rate),
                      eta_var,
                      of_theory("tail_index", "power with which the tail of the departure's length falls",
                                {.label = "tail index", .symbol = R"(\kappa)"})}},
      {.name = "critical",
       .description = "the largest learning rates, typically and in mean square, and the best",
       .quantities = {{.name = "eta_c", .description = critical_rate},
                      eta_var,
                      of_theory("eta_opt", "learning rate of the fastest convergence in mean square")}}};
  measures[0].quantities.push_back(
      of_theory("closure_exact", "1 where the theory is exact, and 0 where it is the Gaussian closure"));
  for (Measure& measure : measures) {
    for (Quantity& quantity : measure.quantities) quantity.finite_size = FiniteSize::included;
  }
  return measures;
}

}  // namespace

Declaration make_declaration() {
  return {.name = "sgd",
          .description = "mini-batch training of least squares, on Gaussian examples or on a file",
          .parameters = declared_parameters(),
          .measures = declared_measures()};
}

}  // namespace etasweep::sgd
