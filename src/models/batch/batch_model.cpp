#include "models/batch/batch_model.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "models/batch/declaration.hpp"
#include "models/study.hpp"

namespace etasweep::batch {
namespace {

class BatchModel final : public Model {
 public:
  const Declaration& declaration() const override { return declaration_; }

  std::vector<Problem> check(const Request& request) const override {
    if (request.engine == Engine::none || !std::isnan(request.point["N"])) return {};
    return {{"runs", "runs need the number of inputs; give N under params, or set runs: 0 for theory alone"}};
  }

  std::string reduced_obstacle(const Point& point) const override {
    if (point.choice("inputs") != "gaussian") return "binary inputs have no rotational symmetry";
    if (point["spectrum_exponent"] != 0) return "inputs with a spectrum_exponent have no rotational symmetry";
    return {};
  }

  Cost cost(const Request& /*request*/) const override {
    return {.theory_seconds = 1e-5, .run_seconds = 1e-4};
  }

  void theory(const Request& /*request*/, Values& /*theory*/, StopToken /*stop*/) const override {
    throw std::runtime_error("the batch model has no theory yet");
  }

  std::unique_ptr<Simulation> simulate(const Request& /*request*/, std::uint32_t /*first_run*/,
                                       std::uint32_t /*count*/) const override {
    throw std::runtime_error("the batch model has no engines yet");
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
