#include "models/mlp/engine/simulation.hpp"

#include "models/mlp/engine/run_setup.hpp"
#include "models/study.hpp"

namespace etasweep::mlp {
namespace {

training::TeacherKind teacher_kind(const std::string& name) {
  using enum training::TeacherKind;
  static const std::map<std::string, training::TeacherKind> kinds = {
      {"linear", linear}, {"tanh", tanh}, {"erf", erf}, {"sign", sign}, {"relu", relu}};
  return kinds.at(name);
}

}  // namespace

RunSetup::RunSetup(const Request& asked)
    : Setup(asked),
      request(asked),
      key(asked.study.stream_key(asked.point)),
      network(*this),
      work(*this),
      pass_rows(rows_in_a_pass(*this)),
      data(training::load_data_set(asked.point, "data")),
      test(is_curve ? training::load_data_set(asked.point, "test_data") : nullptr),
      teacher{teacher_kind(asked.point.choice("teacher")), asked.point["gain"]} {
  if (law) population.emplace(*law);
}

std::unique_ptr<Simulation> make_simulation(const Request& request, std::uint32_t first_run,
                                            std::uint32_t count, double slice) {
  const auto make_run = [setup = std::make_shared<const RunSetup>(request)](std::uint32_t run) {
    return setup->is_curve ? make_curve_run(*setup, run) : make_critical_run(*setup, run);
  };
  return training::runs_in_turn(make_run, first_run, count, slice);
}

}  // namespace etasweep::mlp
