#include "models/sgd/cost.hpp"

#include <cmath>

#include "models/sgd/theory/moments.hpp"
#include "models/study.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::sgd {
namespace {

constexpr double operations_per_second = 3e10;  // In matrix products.

// How many modes stand for the spectrum in the theory of a curve.
double rule_size(const Setup& setup) {
  if (setup.source == Source::fresh && setup.law->is_isotropic()) return 1;
  const double size = 20 + 6 * std::log(1 + setup.last_time);
  return setup.source == Source::drawn ? size : std::min(size, setup.modes());
}

double moment_variables(const Setup& setup) {
  return rule_size(setup) * (setup.optimizer.momentum > 0 ? 3 : 1) * (setup.source == Source::fresh ? 1 : 2);
}

double curve_seconds(const Request& request, const Setup& setup) {
  if (setup.exact_closure) return setup.exact_closure_operations() / operations_per_second;
  const bool is_constant = training::Schedule(request.point).is_constant();
  const double steps =
      is_constant ? std::min(setup.last_time, stepping_limit(setup.optimizer.momentum)) : setup.last_time;
  const auto times = static_cast<double>(request.study.times.size());
  const double size = moment_variables(setup),
               squarings = steps < setup.last_time ? std::log2(setup.last_time) : 0;
  const double rows = setup.source == Source::file ? setup.batches.examples + setup.test_examples : 0;
  return 1e-9 * (steps * (20 * rule_size(setup) + 50) + times * rows * setup.N) +
         squarings * (6 * size + 4 * times) * size * size / operations_per_second;
}

double growth_seconds(const Setup& setup) {
  const double searches = setup.measure == MeasureKind::critical ? 10 : 1;
  if (setup.source == Source::file) {
    const double entries = setup.modes() * setup.modes();
    return 2e-3 * searches +
           entries * (40 * setup.batches.examples / operations_per_second + 5e-7 * searches);
  }
  if (setup.source == Source::fresh && setup.law->is_isotropic())
    return setup.optimizer.momentum > 0 ? 1e-4 : 0.01;
  return 1e-6 * searches * (setup.source == Source::drawn ? 4000 : std::min(setup.N, 5000.0));
}

double theory_seconds(const Request& request, const Setup& setup) {
  if (!setup.why_no_theory().empty()) return 1e-5;
  // The eigenbasis of a file is left out: each process finds it once for all points.
  return 1e-4 + (setup.measure == MeasureKind::curve ? curve_seconds(request, setup) : growth_seconds(setup));
}

double theory_bytes(const Setup& setup) {
  if (!setup.why_no_theory().empty()) return 0;
  const double size = setup.measure == MeasureKind::curve ? 2 * moment_variables(setup) : 0;
  return 1e6 + 16 * size * size + (setup.source == Source::file ? 8 * 12 * setup.modes() * setup.modes() : 0);
}

double run_seconds(const Request& request, const Setup& setup) {
  const double trials = setup.measure == MeasureKind::critical ? 11 : 1;
  const double steps = setup.measure == MeasureKind::curve ? setup.last_run_time : trials * 2 * setup.horizon;
  const double rows = setup.source == Source::fresh ? 1 : setup.batches.examples + setup.test_examples;
  const double drawing = setup.source == Source::file ? 0 : 3 + 40 / rows;
  const double reading = 0.1 * static_cast<double>(request.study.times.size());
  return 1e-9 *
         (2000 + steps * step_nanoseconds(setup, request.engine) + (drawing + reading) * rows * setup.N);
}

}  // namespace

double step_nanoseconds(const Setup& setup, Engine engine) {
  const double length = setup.N + 8, update = 50 + (setup.optimizer.is_adam() ? 1.5 : 0.4) * length;
  if (engine == Engine::reduced) return update + 40 + 1.6 * length;
  return update + setup.batches.size * (5 + (setup.source == Source::fresh ? 1.4 : 0.35) * length);
}

double run_memory_bytes(const Setup& setup) {
  const double length = std::ceil(setup.N / 8) * 8, P = setup.batches.examples;
  if (setup.source == Source::fresh) return 8 * 9 * length;
  const double copies = setup.measure != MeasureKind::curve && P < setup.N ? 2 : 1;
  return 8 * 24 * length + 4 * std::max(P, setup.batches.size) +
         (setup.source == Source::drawn ? 8 * copies * P * (length + 1) : 0);
}

Cost estimate_cost(const Request& request) {
  const Setup setup(request);
  Cost cost{.theory_seconds = theory_seconds(request, setup), .memory_bytes = theory_bytes(setup)};
  if (request.engine == Engine::none) return cost;
  cost.run_seconds = run_seconds(request, setup);
  cost.group = cost.run_seconds < 1e-3 ? 32 : 1;
  cost.memory_bytes = std::max(cost.memory_bytes, run_memory_bytes(setup));
  return cost;
}

}  // namespace etasweep::sgd
