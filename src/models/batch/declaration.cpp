#include "models/batch/declaration.hpp"

namespace etasweep::batch {
namespace {

constexpr double most_steps = 1e15;  // Whole numbers up to here, and their successors, are exact doubles.
constexpr Bounds wide_positive{.min = 0, .max = 1e12, .min_excluded = true};
constexpr Bounds wide_non_negative{.min = 0, .max = 1e12};

std::vector<Parameter> declared_parameters() {
  const std::string only_stopping = "only measure: stopping waits for the training to end";
  return {
      {.name = "alpha",
       .description = "training examples per input, P/N",
       .bounds = {.min = 1e-12, .max = 1e12},
       .required = true},
      {.name = "eta",
       .description = "learning rate",
       .bounds = wide_positive,
       .required = true,
       .measures = {"curve", "stability", "stopping"},
       .unused_reason = "the learning rate is what measure: critical finds"},
      {.name = "scaling",
       .description = "unit of eta: 1, or one over the upper edge of the spectrum",
       .type = ParameterType::choice,
       .choices = {"absolute", "relative"}},
      {.name = "N",
       .description = "number of inputs",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 1e12}},
      {.name = "t",
       .description = "number of gradient steps",
       .type = ParameterType::integer,
       .bounds = {.min = 0, .max = most_steps, .infinity_allowed = true},
       .required = true,
       .measures = {"curve"},
       .unused_reason = "only measure: curve records the training at given times",
       .is_time = true},
      {.name = "teacher",
       .description = "output function of the teacher",
       .type = ParameterType::choice,
       .choices = {"tanh", "linear", "erf", "sign", "relu"}},
      {.name = "gain",
       .description = "factor on the teacher's field",
       .bounds = wide_positive,
       .default_value = 1},
      {.name = "noise",
       .description = "standard deviation of the noise on the training labels",
       .bounds = wide_non_negative,
       .default_value = 0},
      {.name = "weight_decay",
       .description = "strength of the weight decay",
       .bounds = wide_non_negative,
       .default_value = 0},
      {.name = "inputs",
       .description = "distribution of the input components",
       .type = ParameterType::choice,
       .choices = {"gaussian", "binary"}},
      {.name = "epsilon",
       .description = "distance from the final training error at which training ends",
       .bounds = positive,
       .default_value = 0.01,
       .measures = {"stopping"},
       .unused_reason = only_stopping,
       .readout_only = true},
      {.name = "t_max",
       .description = "number of steps after which the wait for a stopping time is given up",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = most_steps},
       .default_value = 1e6,
       .measures = {"stopping"},
       .unused_reason = only_stopping,
       .readout_only = true},
      {.name = "momentum",
       .description = "heavy-ball momentum: the share of the last step that is repeated",
       .bounds = {.min = 0, .max = 0.9999},
       .default_value = 0},
      {.name = "spectrum_exponent",
       .description = "power with which the eigenvalues of the input covariance fall with their rank",
       .bounds = {.min = 0, .max = 10},
       .default_value = 0},
      {.name = "spectrum_offset",
       .description = "rank, as a fraction of N, below which that power law levels off",
       .bounds = {.min = 1e-4, .max = 1},
       .default_value = 0.1},
  };
}

Quantity over_time(Quantity quantity) {
  quantity.over_time = true;
  return quantity;
}

Quantity theory_only(std::string name, std::string description) {
  return {.name = std::move(name), .description = std::move(description), .ensemble = Ensemble::none};
}

Quantity fraction_of_runs(std::string name, std::string description) {
  return {.name = std::move(name),
          .description = std::move(description),
          .theory = false,
          .ensemble = Ensemble::fraction};
}

std::vector<Measure> declared_measures() {
  const std::string critical_rate = "learning rate above which training diverges";
  return {
      {.name = "curve",
       .description = "errors and overlaps after t steps",
       .quantities = {over_time({.name = "eg", .description = "generalisation error"}),
                      over_time({.name = "et", .description = "training error"}),
                      over_time({.name = "R", .description = "overlap of student and teacher"}),
                      over_time({.name = "Q", .description = "overlap of the student with itself"}),
                      over_time(fraction_of_runs("diverged", "fraction of runs that have diverged")),
                      theory_only("eg_floor", "least generalisation error of any linear student")}},
      {.name = "stability",
       .description = "whether training converges, and how fast",
       .quantities = {{.name = "rate",
                       .description =
                           "growth of the log of the squared distance from the fixed point, per step",
                       .finite_size = FiniteSize::spectral_edge},
                      {.name = "unstable",
                       .description = "probability that training diverges",
                       .finite_size = FiniteSize::included},
                      theory_only("eta_c", critical_rate)}},
      {.name = "critical",
       .description = "the largest and the best learning rate",
       .quantities = {{.name = "eta_c",
                       .description = critical_rate,
                       .finite_size = FiniteSize::spectral_edge},
                      theory_only("eta_opt", "learning rate of the fastest convergence"),
                      {.name = "eta_c_finite",
                       .description = "mean critical learning rate at this N, by the Tracy-Widom law",
                       .ensemble = Ensemble::none,
                       .theory_name = "eta_c_finite"}}},
      {.name = "stopping",
       .description = "the steps to early stopping and to the end of training",
       .quantities = {{.name = "t_early",
                       .description = "steps before the generalisation error first rises",
                       .censored_by = "censored_early"},
                      {.name = "eg_early", .description = "generalisation error at early stopping"},
                      {.name = "t_train",
                       .description = "steps until the training error is within epsilon of its limit",
                       .censored_by = "censored_train"},
                      fraction_of_runs("censored_early", "fraction of runs with no early stop by t_max"),
                      fraction_of_runs("censored_train", "fraction of runs still training at t_max")}},
  };
}

}  // namespace

Declaration make_declaration() {
  return {.name = "batch",
          .description = "batch gradient descent in the linear perceptron (Boes and Opper)",
          .revision = 1,
          .parameters = declared_parameters(),
          .measures = declared_measures()};
}

}  // namespace etasweep::batch
