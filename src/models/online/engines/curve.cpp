// The measure `curve`: eg and the order parameters after round(αN) examples.
#include <cmath>

#include "models/online/engines/training.hpp"
#include "models/online/generalisation.hpp"
#include "models/online/matching.hpp"

namespace etasweep::online {
namespace {

class CurveMeasurement final : public Training {
 public:
  CurveMeasurement(const Runs& runs, const std::vector<double>& times) : Training(runs), times_(times) {}

 private:
  std::uint64_t examples_at_stop(std::uint64_t stop) const override {
    return runs_.examples_at(times_[stop]);
  }

  bool read(std::uint64_t stop, std::size_t run, const OrderParameters& state, Values& values) override {
    const Setup& setup = setup_of_run();
    const double eg = generalisation_error(setup, state);
    if (has_diverged(eg)) {
      for (std::size_t time = stop; time < times_.size(); ++time) {
        values.of("diverged", run)[time] = 1;
        values.of("converged", run)[time] = 0;
      }
      return true;
    }
    values.of("eg", run)[stop] = eg;
    values.of("log_eg", run)[stop] = std::log(std::max(eg, eg_floor));
    values.of("diverged", run)[stop] = 0;
    values.of("converged", run)[stop] = eg < setup.threshold ? 1 : 0;
    write_units(setup.random_start ? match_units(setup, state) : state, stop, run, values);
    return stop + 1 == times_.size();
  }

  static void write_units(const OrderParameters& state, std::size_t time, std::size_t run, Values& values) {
    const bool whole = values.layout().find("R_full") != nullptr;
    const auto write = [&](std::string_view name, std::string_view whole_name, std::span<const double> all) {
      values.of(name, run)[time] = all.front();
      if (whole) std::copy(all.begin(), all.end(), &values.of(whole_name, run)[time * all.size()]);
    };
    write("R", "R_full", state.R.values());
    write("Q", "Q_full", state.Q.values());
    write("w", "w_full", state.w);
    write("bias", "bias_full", state.bias);
  }

  const std::vector<double>& times_;
};

}  // namespace

std::unique_ptr<Measurement> measure_curve(const Runs& runs, const std::vector<double>& times) {
  require(!times.empty(), "a curve has a time");
  return std::make_unique<CurveMeasurement>(runs, times);
}

}  // namespace etasweep::online
