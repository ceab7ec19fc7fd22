#include "models/sgd/model.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "models/sgd/cost.hpp"
#include "models/sgd/declaration.hpp"
#include "models/sgd/engines/simulation.hpp"
#include "models/sgd/setup.hpp"
#include "models/sgd/theory/theory.hpp"
#include "models/study.hpp"

namespace etasweep::sgd {
namespace {

constexpr double most_bytes_of_a_run = 256e9;

void check_growth(const Request& request, const Setup& setup, std::vector<Problem>& problems) {
  if (!setup.optimizer.is_linear()) {
    problems.push_back({"optimizer", fmt::format("optimizer is {}, but measure: {} is for sgd and nesterov; "
                                                 "use measure: curve, with a search for the best eta",
                                                 request.point.choice("optimizer"), request.study.measure)});
  }
  if (setup.source == Source::file && setup.modes() > most_table_modes) {
    problems.push_back(
        {"data", fmt::format("{} has {} rows of {} inputs, but measure: {} needs at most {} of one or "
                             "the other; take fewer, or use measure: curve",
                             request.point.text("data"), setup.batches.examples, setup.N,
                             request.study.measure, most_table_modes)});
  }
}

class SgdModel final : public Model {
 public:
  const Declaration& declaration() const override { return declaration_; }

  void normalise(std::string_view measure, std::vector<double>& values) const override {
    const std::vector<Parameter>& schema = declaration_.parameters;
    training::normalise_training(schema, values);
    const auto value = [&](std::string_view name) -> double& { return values[find_parameter(schema, name)]; };
    if (measure != "curve" || (std::isnan(value("data")) && std::isnan(value("alpha")))) value("closure") = 0;
  }

  std::vector<Problem> check(const Request& request) const override {
    std::vector<Problem> problems = training::check_training(request);
    if (!problems.empty()) return problems;
    const Setup setup(request);
    if (setup.measure != MeasureKind::curve) check_growth(request, setup, problems);
    if (setup.source == Source::drawn && request.point.choice("closure") == "exact") {
      problems.push_back(
          {"closure", "closure is exact, which needs the rows of a file; with alpha, use auto or gaussian"});
    }
    const double bytes = request.engine == Engine::none ? 0 : run_memory_bytes(setup);
    if (bytes > most_bytes_of_a_run) {
      problems.push_back(
          {"N", fmt::format("N = {} needs {} for one run, and the limit is {}; lower it, or set runs: 0",
                            format_number(setup.N), format_bytes(bytes), format_bytes(most_bytes_of_a_run))});
    }
    return problems;
  }

  std::string obstacle(Engine engine, const Point& point) const override {
    const bool is_fresh = std::isnan(point["data"]) && std::isnan(point["alpha"]);
    return engine == Engine::reduced && !is_fresh ? "reused examples must be held one by one" : "";
  }

  std::string notice(const Request& request) const override { return training::training_notice(request); }

  Cost cost(const Request& request) const override { return estimate_cost(request); }

  void theory(const Request& request, Values& theory, StopToken stop) const override {
    const Setup setup(request);
    if (setup.measure == MeasureKind::curve) return curve_theory(request, setup, theory, stop);
    stability_theory(request, setup, theory, stop);
  }

  std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run,
                                       std::uint32_t count) const override {
    return make_simulation(request, first_run, count);
  }

 private:
  Declaration declaration_ = make_declaration();
};

}  // namespace
}  // namespace etasweep::sgd

const etasweep::Model& etasweep::sgd_model() {
  static const sgd::SgdModel model;
  return model;
}
