#include "support/toy_model.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

namespace etasweep::testing {
namespace {

class ToySimulation final : public Simulation {
 public:
  ToySimulation(const ToyModel& model, const Request& request, std::uint32_t first_run, std::uint32_t count)
      : model_(model), request_(request), first_run_(first_run), count_(count) {}

  bool advance(Values& runs) override {
    ++model_.slices_computed;
    if (++slice_ < model_.slices) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return false;
    }
    const double x = request_.point["x"];
    if (model_.failing.contains(x)) throw std::runtime_error("the toy broke");
    const int revision =
        model_.declared.runs_since > 0 ? model_.declared.runs_since : model_.declared.revision;
    const std::vector<double>& times = request_.study.times;
    for (std::uint32_t i = 0; i < count_; ++i) {
      const std::string address =
          to_bytes(request_.study.stream_key(request_.point)) + to_bytes(first_run_ + i);
      const double u = static_cast<double>(hash64(address + to_bytes(revision)) >> 11) * 0x1p-53;
      for (std::size_t t = 0; t < times.size(); ++t) {
        const bool diverged = times[t] >= 3 && u > 0.8;
        runs.of("diverged", i)[t] = diverged ? 1 : 0;
        if (!diverged) runs.of("y", i)[t] = x * times[t] + u;
      }
      std::ranges::fill(runs.of("units", i), u);
    }
    model_.runs_computed += static_cast<int>(count_);
    return true;
  }

  void transfer(Transfer& io) override { io(slice_); }

 private:
  const ToyModel& model_;
  const Request& request_;
  std::uint32_t first_run_;
  std::uint32_t count_;
  int slice_ = 0;
};

}  // namespace

ToyModel::ToyModel()
    : declared{.name = "toy",
               .parameters = {{.name = "x", .description = "slope", .required = true},
                              {.name = "t", .description = "time", .is_time = true},
                              {.name = "colour", .type = ParameterType::choice, .choices = {"red", "green"}}},
               .measures = {{.name = "curve",
                             .quantities = {{.name = "y", .over_time = true},
                                            {.name = "diverged",
                                             .theory = false,
                                             .ensemble = Ensemble::fraction,
                                             .over_time = true},
                                            {.name = "units", .theory = false, .dimensions = {"unit"}}}}},
               .dimensions = {{"unit", "if(x < 5, 1, 2)"}}} {}

Cost ToyModel::cost(const Request& /*request*/) const {
  return {.theory_seconds = 1e-6, .run_seconds = claimed_run_seconds, .group = 4};
}

void ToyModel::theory(const Request& request, Values& theory, StopToken /*stop*/) const {
  ++theories_computed;
  const std::vector<double>& times = request.study.times;
  for (std::size_t t = 0; t < times.size(); ++t)
    theory.of("y")[t] = request.point["x"] * times[t] + 0.5 * declared.revision;
}

std::unique_ptr<Simulation> ToyModel::simulate(const Request& request, std::uint32_t first_run,
                                               std::uint32_t count) const {
  return std::make_unique<ToySimulation>(*this, request, first_run, count);
}

Study ToyModel::study(const std::vector<double>& xs, std::uint32_t runs, std::vector<double> times) const {
  Study made{.header = {.name = "toy", .model = this, .measure = "curve", .times = std::move(times)},
             .points = PointTable(declared.parameters.size()),
             .runs = std::vector<std::uint32_t>(xs.size(), runs),
             .engines = std::vector<Engine>(xs.size(), runs > 0 ? Engine::reduced : Engine::none),
             .source = "toy.yaml"};
  for (const double x : xs) {
    std::vector<double> values = {x};
    while (values.size() < declared.parameters.size())
      values.push_back(default_of(declared.parameters, values.size(), values));
    made.points.add(values);
  }
  return made;
}

}  // namespace etasweep::testing
