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

  std::string reduced_obstacle(const Point& point) const override {
    return point.choice("inputs") == "binary" ? "binary inputs are not invariant under rotations" : "";
  }

  std::string notice(const Request& request) const override { return point_notice(request); }

  std::size_t extent(std::string_view dimension, const Point& point) const override {
    const auto K = static_cast<std::size_t>(point["K"]);
    if (dimension == "teacher_unit") return static_cast<std::size_t>(point["M"]);
    if (dimension != "mode") return K;
    // The modes are those of Q perpendicular to the teacher, of R, and of the slowly trained w and biases.
    const std::size_t trained = (point["eta_w"] > 0 ? K : 0) + (point["eta_bias"] > 0 ? K : 0);
    return K * (K + 1) / 2 + K * K + (point["scaling"] == 1 ? trained : 0);
  }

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
