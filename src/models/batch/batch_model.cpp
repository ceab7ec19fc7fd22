#include "models/batch/batch_model.hpp"

#include <cmath>

#include "core/text.hpp"
#include "models/batch/cost.hpp"
#include "models/batch/declaration.hpp"
#include "models/batch/engines/simulation.hpp"
#include "models/batch/setup.hpp"
#include "models/batch/theory/theory.hpp"
#include "models/study.hpp"

namespace etasweep::batch {
namespace {

constexpr double most_examples = 1e13;
constexpr double most_bytes_of_a_run = 256e9;
constexpr double widest_spectrum = 1e12;
constexpr double most_anisotropic_alpha = 1e4;

std::string quoted(const Point& point, const std::string& name) {
  return name + " = " + format_number(point[name]);
}

void check_spectrum(const Point& point, std::vector<Problem>& problems) {
  const Covariance covariance = covariance_of(point);
  if (covariance.isotropic()) return;
  if (covariance.condition() > widest_spectrum) {
    problems.push_back({"spectrum_exponent",
                        quoted(point, "spectrum_exponent") + " with " + quoted(point, "spectrum_offset") +
                            " spreads the covariance over more than 12 decades; lower the "
                            "exponent or raise the offset"});
  }
  if (point["alpha"] > most_anisotropic_alpha || point["alpha"] < 1 / most_anisotropic_alpha) {
    problems.push_back({"alpha", quoted(point, "alpha") +
                                     ", but with a spectrum_exponent alpha must be from 0.0001 "
                                     "to 10000"});
  }
}

void check_runs(const Request& request, std::vector<Problem>& problems) {
  const Point& point = request.point;
  if (std::isnan(point["N"])) {
    problems.push_back(
        {"runs", "runs need the number of inputs; give N under params, or set runs: 0 for theory alone"});
    return;
  }
  const auto size = [&] { return quoted(point, "N") + " with " + quoted(point, "alpha"); };
  if (example_count(point["alpha"], point["N"]) > most_examples) {
    problems.push_back({"N", size() + " gives a run more than 1e13 examples; lower either, or set runs: 0"});
  } else if (const double bytes = estimate_cost(request).memory_bytes; bytes > most_bytes_of_a_run) {
    problems.push_back(
        {"N", size() + " needs " + format_bytes(bytes) + " for one run of the " +
                  request.study.declaration().engine_name(request.engine) + " engine, and the limit is " +
                  format_bytes(most_bytes_of_a_run) + "; lower N" +
                  (request.engine == Engine::direct ? ", or use engine: reduced where that is exact" : "")});
  }
}

class BatchModel final : public Model {
 public:
  const Declaration& declaration() const override { return declaration_; }

  std::vector<Problem> check(const Request& request) const override {
    std::vector<Problem> problems;
    check_spectrum(request.point, problems);
    if (request.engine != Engine::none) check_runs(request, problems);
    return problems;
  }

  std::string obstacle(Engine engine, const Point& point) const override {
    if (engine != Engine::reduced) return {};
    if (point.choice("inputs") != "gaussian") return "binary inputs have no rotational symmetry";
    if (point["spectrum_exponent"] != 0) return "inputs with a spectrum_exponent have no rotational symmetry";
    return {};
  }

  Cost cost(const Request& request) const override { return estimate_cost(request); }

  void theory(const Request& request, Values& theory, StopToken stop) const override {
    compute_theory(request, theory, stop);
  }

  std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run,
                                       std::uint32_t count) const override {
    return make_simulation(request, first_run, count);
  }

 private:
  Declaration declaration_ = make_declaration();
};

}  // namespace
}  // namespace etasweep::batch

const etasweep::Model& etasweep::batch_model() {
  static const batch::BatchModel model;
  return model;
}
