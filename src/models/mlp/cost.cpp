#include "models/mlp/cost.hpp"

#include <algorithm>
#include <cmath>

#include "models/mlp/theory/lazy.hpp"
#include "models/study.hpp"

namespace etasweep::mlp {
namespace {

constexpr double multiplications_per_nanosecond = 20;  // In matrix products.

double whole_blocks(double size) { return std::ceil(size / training::block) * training::block; }

double hidden_units(const Setup& setup) { return static_cast<double>(setup.depth) * whole_blocks(setup.K); }

double training_nanoseconds(const Setup& setup, const Work& work) {
  const double example = work.gradient + (setup.source == Source::fresh ? work.draw : 0);
  return (setup.last_time + 1) * (setup.batches.size * example + work.update);
}

double sharpness_nanoseconds(const Setup& setup, const Work& work) {
  constexpr double usual_iterations = 25;
  return usual_iterations * (setup.measured_examples() * work.hessian_product + 2 * work.weights + 2000);
}

double run_nanoseconds(const Request& request, const Setup& setup) {
  constexpr double usual_trials = 25;
  const Work work(setup);
  const double held = setup.test_examples + (setup.source == Source::fresh ? 0 : setup.batches.examples);
  const double start = 5000 + 3 * work.weights + (setup.law ? held * work.draw : 0);
  const double sharpness = finds_sharpness(request, setup) ? sharpness_nanoseconds(setup, work) : 0;
  if (!setup.is_curve) return start + sharpness + usual_trials * training_nanoseconds(setup, work);
  const auto times = static_cast<double>(request.study.times.size());
  return start + training_nanoseconds(setup, work) + times * (held * work.loss + sharpness);
}

}  // namespace

Work::Work(const Setup& setup) : draw(10 + 2 * whole_blocks(setup.N)) {
  const auto outputs = static_cast<double>(setup.outputs());
  const double first = setup.N * whole_blocks(setup.K);
  weights = first + (static_cast<double>(setup.depth - 1) * setup.K + outputs) * whole_blocks(setup.K);
  const auto pass = [&](double first_products, double later_products, double for_a_unit) {
    return (first_products * first + later_products * (weights - first)) / multiplications_per_nanosecond +
           for_a_unit * hidden_units(setup) + (setup.classes ? 30 + 10 * outputs : 4);
  };
  loss = pass(1, 1, 1.6);
  gradient = pass(2, 3, 1.6);
  hessian_product = pass(3, 8, 5);
  update = 100 * static_cast<double>(setup.depth + 1) + (setup.optimizer.is_adam() ? 2 : 1) * weights;
}

// Whole tiles of the matrix product. A small network's fields stay near the core; a larger one
// needs many rows to repay the reading of its weights, and a huge one few, to keep its slices short.
std::size_t rows_in_a_pass(const Setup& setup) {
  if (setup.N + 2 * hidden_units(setup) <= 64) return 96;
  return Work(setup).weights < 4e6 ? 240 : 48;
}

bool finds_sharpness(const Request& request, const Setup& setup) {
  constexpr double cheap_nanoseconds = 2e8, cheap_share = 0.1;
  if (!setup.is_curve) return true;
  const std::string& wish = request.point.choice("track_sharpness");
  if (wish != "auto") return wish == "always";
  const Work work(setup);
  return static_cast<double>(request.study.times.size()) * sharpness_nanoseconds(setup, work) <=
         std::max(cheap_nanoseconds, cheap_share * training_nanoseconds(setup, work));
}

double run_memory_bytes(const Setup& setup, bool with_sharpness) {
  const double arrays = 2 + (setup.optimizer.momentum > 0 ? 1 : 0) + (setup.optimizer.is_adam() ? 1 : 0) +
                        (with_sharpness ? 4 : 0);
  const double drawn = setup.test_examples + (setup.source == Source::drawn ? setup.batches.examples : 0);
  const double picks =
      setup.source == Source::fresh ? 0 : std::max(setup.batches.examples, setup.batches.size);
  const double state =
      arrays * Work(setup).weights + (setup.law ? drawn * (whole_blocks(setup.N) + 2) : 0) + picks;
  const double fields = (with_sharpness ? 9 : 4) * hidden_units(setup) + whole_blocks(setup.N) +
                        3 * whole_blocks(static_cast<double>(setup.outputs()));
  // Saving the state takes a second copy of it.
  return 1e6 + sizeof(double) * (2 * state + static_cast<double>(rows_in_a_pass(setup)) * fields);
}

Cost estimate_cost(const Request& request) {
  const Setup setup(request);
  Cost cost = theory_cost(request, setup);
  if (request.engine == Engine::none) return cost;
  cost.run_seconds = 1e-9 * run_nanoseconds(request, setup);
  cost.group = cost.run_seconds < 1e-3 ? 32 : 1;
  cost.memory_bytes = std::max(cost.memory_bytes, run_memory_bytes(setup, finds_sharpness(request, setup)));
  return cost;
}

}  // namespace etasweep::mlp
