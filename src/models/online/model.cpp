#include "models/online/model.hpp"

#include "models/online/check.hpp"
#include "models/online/declaration.hpp"
#include "models/online/engines/engines.hpp"
#include "models/online/matching.hpp"
#include "models/online/theory/theory.hpp"
#include "models/study.hpp"

namespace etasweep::online {
namespace {

class OnlineModel final : public Model {
 public:
  const Declaration& declaration() const override { return declaration_; }

  std::vector<Problem> check(const Request& request) const override { return check_point(request); }

  std::string obstacle(Engine engine, const Point& point) const override {
    if (engine != Engine::reduced || point.choice("inputs") != "binary") return {};
    return "binary inputs are not invariant under rotations";
  }

  std::string notice(const Request& request) const override { return point_notice(request); }

  Cost cost(const Request& request) const override {
    Cost estimate = simulation_cost(request);
    estimate.theory_seconds = theory_seconds(make_setup(request), request.study.measure, request.study.times);
    return estimate;
  }

  void theory(const Request& request, Values& theory, StopToken stop) const override {
    const Setup setup = make_setup(request);
    const std::string& measure = request.study.measure;
    if (!theory_obstacle(setup, measure).empty()) return;
    if (measure == "curve") curve_theory(setup, request.study.times, theory, stop);
    if (measure == "stability") stability_theory(setup, theory, stop);
    if (measure == "critical") critical_theory(setup, theory, stop);
    if (measure == "plateau") plateau_theory(setup, specialisation, theory, stop);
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
