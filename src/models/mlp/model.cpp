#include "models/mlp/model.hpp"

#include <cmath>

#include "models/mlp/check.hpp"
#include "models/mlp/cost.hpp"
#include "models/mlp/declaration.hpp"
#include "models/mlp/engine/simulation.hpp"
#include "models/mlp/theory/lazy.hpp"

namespace etasweep::mlp {
namespace {

// Why the runs of a point leave their sharpness NaN though the job did not say so; mostly empty.
std::string why_no_sharpness(const Request& request, const Setup& setup) {
  if (std::isnan(setup.K) || request.point.choice("track_sharpness") == "never" ||
      finds_sharpness(request, setup))
    return {};
  return "The 'sharpness' of runs is left out where it is costly, unless the job sets track_sharpness: "
         "always.";
}

class MlpModel final : public Model {
 public:
  const Declaration& declaration() const override { return declaration_; }

  void normalise(std::string_view /*measure*/, std::vector<double>& values) const override {
    training::normalise_training(declaration_.parameters, values);
  }

  std::vector<Problem> check(const Request& request) const override { return point_problems(request); }

  std::string notice(const Request& request) const override {
    if (std::string about_data = training::training_notice(request); !about_data.empty()) return about_data;
    return request.engine == Engine::none ? "" : why_no_sharpness(request, Setup(request));
  }

  Cost cost(const Request& request) const override { return estimate_cost(request); }

  void theory(const Request& request, Values& theory, StopToken stop) const override {
    const Setup setup(request);
    lazy_theory(request, setup, theory, stop);
    if (std::string reason = why_no_sharpness(request, setup); !reason.empty())
      theory.note(std::move(reason));
  }

  std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run,
                                       std::uint32_t count) const override {
    return make_simulation(request, first_run, count);
  }

 private:
  Declaration declaration_ = make_declaration();
};

}  // namespace
}  // namespace etasweep::mlp

const etasweep::Model& etasweep::mlp_model() {
  static const mlp::MlpModel model;
  return model;
}
