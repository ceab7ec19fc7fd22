#include "models/batch/engines/simulation.hpp"

#include "models/batch/engines/run.hpp"

namespace etasweep::batch {

std::unique_ptr<Simulation> make_simulation(const Request& request, std::uint32_t first_run,
                                            std::uint32_t count, double slice) {
  const auto make_run = [&request, setup = RunSetup(request)](std::uint32_t run) {
    const RunAddress address{request, setup, run};
    if (setup.measure == MeasureKind::curve) return make_curve_run(address);
    return setup.measure == MeasureKind::stopping ? make_stopping_run(address) : make_spectrum_run(address);
  };
  return training::runs_in_turn(make_run, first_run, count, slice);
}

}  // namespace etasweep::batch
