#include "models/online/declaration.hpp"

#include "models/online/setup.hpp"

namespace etasweep::online {
namespace {

constexpr Bounds unit_count{.min = 1, .max = max_units};

Parameter real_parameter(std::string name, std::string description, Bounds bounds, double default_value,
                         NetworkShape network = NetworkShape::none) {
  return {.name = std::move(name),
          .description = std::move(description),
          .bounds = bounds,
          .default_value = default_value,
          .network = network};
}

Parameter only_for(std::vector<std::string> measures, std::string reason, Parameter parameter) {
  parameter.measures = std::move(measures);
  parameter.unused_reason = std::move(reason);
  return parameter;
}

Parameter of_the_start(Parameter parameter) {
  return only_for({"curve", "plateau"}, "it starts from the fixed point that learning reaches",
                  std::move(parameter));
}

Parameter readout(Parameter parameter) {
  parameter.readout_only = true;
  return parameter;
}

Parameter teacher_activation() {
  Parameter parameter = activation_parameter("teacher_activation", "activation function of the teacher");
  parameter.default_from = "activation";
  return parameter;
}

std::vector<Parameter> online_parameters() {
  return {
      only_for({"curve"}, "only a curve is recorded over time",
               {.name = "alpha",
                .description = "time, as examples per input",
                .bounds = non_negative,
                .required = true,
                .is_time = true,
                .notation = {.label = "time", .symbol = R"(\alpha = n/N)"}}),
      only_for({"curve", "stability", "plateau"}, "the critical learning rate is its result",
               {.name = "eta",
                .description = "learning rate of the first layer",
                .bounds = non_negative,
                .required = true}),
      {.name = "scaling",
       .description = "exponent s in the steps eta_w/N^s and eta_bias/N^s",
       .bounds = {.min = 0, .max = 1},
       .aliases = {{"slow", 1}, {"fast", 0}},
       .default_value = 1,
       .notation = {.label = "scaling exponent", .symbol = "s"}},
      {.name = "N",
       .description = "number of inputs",
       .type = ParameterType::integer,
       .bounds = {.min = 1, .max = 1e15}},
      real_parameter("eta_w", "learning rate of the second layer", non_negative, 0),
      real_parameter("eta_bias", "learning rate of the biases", non_negative, 0),
      {.name = "K",
       .description = "number of the student's hidden units",
       .type = ParameterType::integer,
       .bounds = unit_count,
       .default_value = 1},
      {.name = "M",
       .description = "number of the teacher's hidden units",
       .type = ParameterType::integer,
       .bounds = unit_count,
       .default_from = "K"},
      activation_parameter("activation", "activation function of the student, other than sign"),
      real_parameter("T", "overlaps of the teacher's units", positive, 1, NetworkShape::matrix),
      real_parameter("v", "second-layer weights of the teacher", {}, 1, NetworkShape::vector),
      real_parameter("phi", "biases of the teacher", {}, 0, NetworkShape::vector),
      of_the_start(real_parameter("Q0", "initial overlaps of the student's units", non_negative, 1,
                                  NetworkShape::matrix)),
      of_the_start({.name = "R0",
                    .description = "initial overlaps of student and teacher",
                    .aliases = {{"random", not_a_number}},
                    .network = NetworkShape::matrix}),
      of_the_start({.name = "w0",
                    .description = "initial second-layer weights of the student",
                    .default_from = "v",
                    .network = NetworkShape::vector}),
      of_the_start(real_parameter("bias0", "initial biases of the student", {}, 0, NetworkShape::vector)),
      real_parameter("noise", "standard deviation of the label noise", non_negative, 0),
      real_parameter("weight_decay", "weight decay of the first layer", non_negative, 0),
      real_parameter("weight_decay_w", "weight decay of the second layer", non_negative, 0),
      only_for({"curve", "plateau"}, "the linearised theory is exact without a closure",
               readout({.name = "closure",
                        .description = "law that theory assumes for the fast variables",
                        .type = ParameterType::choice,
                        .choices = {"auto", "exact", "gaussian"}})),
      {.name = "inputs",
       .description = "law of the input components",
       .type = ParameterType::choice,
       .choices = {"gaussian", "binary"}},
      only_for(
          {"stability", "critical"}, "it measures no growth rate near the teacher",
          readout(real_parameter("horizon", "span of alpha for the burn-in, and again for the measurement",
                                 positive, 200))),
      only_for({"curve"}, "only a curve counts converged runs",
               readout(real_parameter("threshold", "eg below which a run has converged", positive, 0.001))),
      teacher_activation(),
      only_for({"curve"}, "a fixed point needs a constant learning rate",
               real_parameter("eta_decay", "decay of the first layer's rate, as eta/(1 + eta_decay alpha)",
                              non_negative, 0)),
      only_for({"plateau"}, "it waits for no escape from a plateau",
               readout(real_parameter("alpha_max", "longest time to wait for the escape", positive, 1e4))),
      only_for({"curve"}, "a fixed point needs a constant learning rate",
               {.name = "schedule",
                .description = "factor on the first layer's rate, as a formula in alpha",
                .type = ParameterType::text,
                .choices = {"1"},
                .added_later = true}),
  };
}

Quantity compared(std::string name, std::string description) {
  return {
      .name = std::move(name), .description = std::move(description), .finite_size = FiniteSize::time_scale};
}

Quantity theory_alone(std::string name, std::string description, std::vector<std::string> dimensions = {}) {
  Quantity quantity = compared(std::move(name), std::move(description));
  quantity.ensemble = Ensemble::none;
  quantity.dimensions = std::move(dimensions);
  return quantity;
}

Quantity runs_alone(std::string name, std::string description, Ensemble ensemble) {
  Quantity quantity = compared(std::move(name), std::move(description));
  quantity.theory = false;
  quantity.ensemble = ensemble;
  return quantity;
}

Quantity of_all_units(std::string name, std::string description, std::vector<std::string> dimensions) {
  Quantity quantity = compared(std::move(name), std::move(description));
  quantity.dimensions = std::move(dimensions);
  quantity.keep = "overlaps";
  return quantity;
}

std::vector<Quantity> curve_quantities() {
  std::vector<Quantity> quantities = {
      compared("eg", "generalisation error"),
      compared("R", "overlap of the first student unit with the first teacher unit"),
      compared("Q", "squared length of the first student unit"),
      compared("w", "second-layer weight of the first student unit"),
      compared("bias", "bias of the first student unit"),
      runs_alone("diverged", "fraction of runs that have diverged", Ensemble::fraction),
      runs_alone("converged", "fraction of runs with eg below the threshold", Ensemble::fraction),
      runs_alone("log_eg", "natural logarithm of the generalisation error", Ensemble::mean),
      theory_alone("w_var", "variance of the first unit's second-layer weight"),
      theory_alone("bias_var", "variance of the first unit's bias"),
      of_all_units("R_full", "overlaps of student and teacher units", {"unit", "teacher_unit"}),
      of_all_units("Q_full", "overlaps of the student's units", {"unit", "other_unit"}),
      of_all_units("w_full", "second-layer weights", {"unit"}),
      of_all_units("bias_full", "biases", {"unit"}),
  };
  for (Quantity& quantity : quantities) quantity.over_time = true;
  return quantities;
}

std::vector<Measure> online_measures() {
  const char* const critical_rate = "critical learning rate of the first layer";
  return {
      {"curve", "the learning curve and the order parameters over time", curve_quantities()},
      {"stability",
       "the growth or decay of a small departure from the teacher",
       {compared("rate", "growth rate of eg near the teacher"),
        compared("unstable", "probability that a departure from the teacher grows"),
        theory_alone("eta_c", critical_rate),
        theory_alone("lambda_perp", "top eigenvalue perpendicular to the teacher"),
        theory_alone("lambda_par", "top eigenvalue within the teacher's span"),
        theory_alone("lambda", "all eigenvalues at the teacher, in falling order", {"mode"})}},
      {"critical",
       "the learning rates at which the teacher becomes unstable and is approached fastest",
       {compared("eta_c", critical_rate),
        theory_alone("eta_opt", "learning rate of the fastest final approach")}},
      {"plateau",
       "the symmetric plateau of a committee, and the escape from it",
       {compared("eg", "generalisation error on the plateau"),
        compared("escape_rate", "growth rate of the specialisation on the plateau"),
        {.name = "escape_time",
         .description = "alpha at which the units have specialised",
         .finite_size = FiniteSize::included,  // It grows as ln N, and has no limit.
         .censored_by = "censored"},
        runs_alone("censored", "fraction of runs that have not escaped by alpha_max", Ensemble::fraction),
        theory_alone("R", "overlap of a student unit with the first teacher unit on the plateau"),
        theory_alone("Q", "squared length of a student unit on the plateau"),
        theory_alone("C", "overlap of two student units on the plateau")}},
  };
}

}  // namespace

Declaration make_declaration() {
  return {
      .name = "online",
      .description = "on-line backpropagation in two-layer networks (Endres and Riegler)",
      .revision = 2,
      .runs_since = 1,
      .parameters = online_parameters(),
      .measures = online_measures(),
      // The modes are those of Q perpendicular to the teacher, of R, and of the slowly trained w and biases.
      // A wide network lists only the top one.
      .dimensions = {
          {"unit", "K"},
          {"other_unit", "K"},
          {"teacher_unit", "M"},
          {"mode",
           "if(max(K, M) > 64, 1, K*(K + 1)/2 + K*M + (scaling == 1)*K*((eta_w > 0) + (eta_bias > 0)))"}}};
}

}  // namespace etasweep::online
