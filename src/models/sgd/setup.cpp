#include "models/sgd/setup.hpp"

#include "models/study.hpp"

namespace etasweep::sgd {
namespace {

constexpr double operations_in_a_minute = 1.5e12;  // Fixed, so that every machine chooses alike.

MeasureKind measure_named(const std::string& name) {
  if (name == "curve") return MeasureKind::curve;
  return name == "stability" ? MeasureKind::stability : MeasureKind::critical;
}

}  // namespace

Setup::Setup(const Request& request)
    : Training(request), measure(measure_named(request.study.measure)), horizon(request.point["horizon"]) {
  const double t_runs = request.point["t_runs"];
  for (const double t : request.study.times) {
    last_time = t;
    if (!(t > t_runs)) last_run_time = t;
  }
  const std::string& closure = request.point.choice("closure");
  exact_closure = source == Source::file && !batches.are_full() && closure != "gaussian" &&
                  (closure == "exact" || exact_closure_operations() <= operations_in_a_minute);
}

std::string Setup::why_no_theory() const {
  if (!optimizer.is_linear()) return "There is theory only for the optimizers sgd and nesterov.";
  if (batches.sampling == training::Sampling::shuffle && source != Source::fresh && !batches.are_full())
    return "There is no theory for sampling: shuffle, whose batches depend on one another.";
  if (source == Source::drawn && !law->is_isotropic())
    return "There is theory for drawn training sets only if their inputs are isotropic.";
  if (source == Source::file && modes() > most_table_modes)
    return "There is no theory for a file with more than 4096 rows and more than 4096 inputs.";
  return {};
}

// Two symmetric products a step, with what short rows and small matrices cost besides.
double Setup::exact_closure_operations() const {
  const double size = modes() + 32;
  return last_time * (3 * (batches.examples + 4 * size) * size * size);
}

}  // namespace etasweep::sgd
