#include "models/sgd/engines/simulation.hpp"

#include "models/sgd/cost.hpp"
#include "models/sgd/engines/runs.hpp"
#include "models/study.hpp"

namespace etasweep::sgd {

RunSetup::RunSetup(const Request& asked)
    : Setup(asked),
      request(asked),
      key(asked.study.stream_key(asked.point)),
      schedule(asked.point),
      inputs(static_cast<std::size_t>(N)),
      step_cost(step_nanoseconds(*this, asked.engine)),
      data(training::load_data_set(asked.point, "data")),
      test(training::load_data_set(asked.point, "test_data")) {
  if (!law) return;
  population.emplace(*law);
  if (measure == MeasureKind::curve) return;
  std::ranges::fill(population->teacher, 0);
  population->noise = 0;
}

std::unique_ptr<Simulation> make_simulation(const Request& request, std::uint32_t first_run,
                                            std::uint32_t count, double slice) {
  const auto make_run = [setup = std::make_shared<const RunSetup>(request)](std::uint32_t run) {
    if (setup->measure == MeasureKind::curve) return make_curve_run(*setup, run);
    return setup->measure == MeasureKind::stability ? make_stability_run(*setup, run)
                                                    : make_critical_run(*setup, run);
  };
  return training::runs_in_turn(make_run, first_run, count, slice);
}

}  // namespace etasweep::sgd
