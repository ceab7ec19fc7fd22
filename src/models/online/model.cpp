#include "models/online/model.hpp"

#include "models/online/check.hpp"
#include "models/online/declaration.hpp"
#include "models/online/engines/engines.hpp"
#include "models/online/theory/scope.hpp"
#include "models/online/theory/theory.hpp"
#include "models/study.hpp"

namespace etasweep::online {
namespace {

class OnlineModel final : public Model {
 public:
  const Declaration& declaration() const override { return declaration_; }

  std::vector<Problem> check(const Request& request) const override {
    std::vector<Problem> problems = check_point(request);
    if (!problems.empty() || request.point.choice("closure") != "exact") return problems;
    const std::string obstacle = exact_closure_obstacle(sample_setup(request));
    if (obstacle.empty()) return {};
    return {{"closure", "closure = exact, but " + obstacle + "; use closure auto or gaussian"}};
  }

  std::string obstacle(Engine engine, const Point& point) const override {
    if (engine != Engine::reduced) return {};
    if (point.choice("inputs") == "binary") return "binary inputs are not invariant under rotations";
    return point["N"] <= point["K"] + point["M"] ? "it needs N > K + M" : "";
  }

  std::string notice(const Request& request) const override {
    const std::string obstacle = theory_obstacle(sample_setup(request), request.study.measure);
    return obstacle.empty() ? obstacle
                            : "there is no theory for " + obstacle + "; its theory columns are NaN";
  }

  Cost cost(const Request& request) const override {
    Cost estimate = simulation_cost(request);
    estimate.theory_seconds =
        theory_seconds(sample_setup(request), request.study.measure, request.study.times);
    return estimate;
  }

  void theory(const Request& request, Values& theory, StopToken stop) const override {
    const Setup setup = sample_setup(request);
    const std::string& measure = request.study.measure;
    if (const std::string obstacle = theory_obstacle(setup, measure); !obstacle.empty())
      return theory.note("There is no theory for " + obstacle + ".");
    if (measure == "curve") curve_theory(setup, request.study.times, theory, stop);
    if (measure == "stability") stability_theory(setup, theory, stop);
    if (measure == "critical") critical_theory(setup, theory, stop);
    if (measure == "plateau") plateau_theory(setup, theory, stop);
  }

  std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run,
                                       std::uint32_t count) const override {
    return online::simulate(request, first_run, count);
  }

 private:
  Declaration declaration_ = make_declaration();
};

}  // namespace
}  // namespace etasweep::online

const etasweep::Model& etasweep::online_model() {
  static const online::OnlineModel model;
  return model;
}
