#include "models/mlp/check.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "models/mlp/cost.hpp"
#include "models/study.hpp"

namespace etasweep::mlp {
namespace {

using Problems = std::vector<Problem>;

constexpr double most_bytes_of_a_run = 256e9;

// What has to hold before a Setup can be made.
void check_choices(const Point& point, Problems& problems) {
  const std::string& activation = point.text("activation");
  if (const std::string problem = activation_problem(activation, true); !problem.empty())
    problems.push_back({"activation", fmt::format("the activation '{}' {}", activation, problem)});
  for (const std::string name : {"teacher", "gain", "test_size"}) {
    if (std::isnan(point["data"]) || point.at_default(find_parameter(point.schema(), name))) continue;
    problems.push_back(
        {name, name + " describes Gaussian examples, but data gives those of a file; leave one of them out"});
  }
  try {
    if (problems.empty() && point.choice("loss") == "cross_entropy") classes_of(point);
  } catch (const InputError& error) {
    problems.push_back({"loss", error.what()});
  }
}

void check_matrix(const NetworkArray& given, double rows, double columns, Problems& problems) {
  if (static_cast<double>(given.rows) == rows && static_cast<double>(given.columns) == columns) return;
  problems.push_back(
      {given.name, fmt::format("{} is {} by {}, but must be {} by {}; give a row for each unit, "
                               "with a weight for each of its inputs",
                               given.name, given.rows, given.columns, rows, columns)});
}

void check_start(const Point& point, const Setup& setup, Problems& problems) {
  for (const std::string name : {"W0", "W0_deep"}) {
    if (!std::isnan(point[name]))
      problems.push_back({name, name + " has a row for each unit; give it as a matrix under network"});
  }
  if (std::isnan(setup.K)) return;
  if (setup.W0) check_matrix(*setup.W0, setup.K, setup.N, problems);
  if (setup.W0_deep && setup.depth == 1) {
    problems.push_back({"W0_deep", "W0_deep is for the hidden layers after the first, but depth is 1"});
  } else if (setup.W0_deep) {
    check_matrix(*setup.W0_deep, static_cast<double>(setup.depth - 1) * setup.K, setup.K, problems);
  } else if (setup.depth > 1 && (setup.W0 || setup.w0)) {
    problems.push_back(
        {"depth", fmt::format("depth is {}, but W0 and w0 give the start of a network of depth 1; "
                              "give the layers between them as W0_deep, or leave them out",
                              setup.depth)});
  }
  if (setup.w0 &&
      static_cast<double>(setup.w0->values.size()) != setup.K * static_cast<double>(setup.outputs())) {
    problems.push_back(
        {"w0", fmt::format("w0 has {}, but the network has K = {} and {}; give K for each output",
                           counted(setup.w0->values.size(), "number"), setup.K,
                           counted(setup.outputs(), "output"))});
  }
}

void check_size(const Setup& setup, Problems& problems) {
  if (std::isnan(setup.K)) {
    problems.push_back(
        {"params", "runs need a width; give K, or set runs: 0 for the infinitely wide network"});
  } else if (const double bytes = run_memory_bytes(setup, false); bytes > most_bytes_of_a_run) {
    problems.push_back(
        {"K", fmt::format("a run with K = {}, depth = {} and {} inputs needs {} of memory, and "
                          "the limit is {}; take a smaller network or fewer examples",
                          format_number(setup.K), setup.depth, format_number(setup.N), format_bytes(bytes),
                          format_bytes(most_bytes_of_a_run))});
  }
}

}  // namespace

std::vector<Problem> point_problems(const Request& request) {
  Problems problems = training::check_training(request);
  check_choices(request.point, problems);
  if (!problems.empty()) return problems;
  const Setup setup(request);
  check_start(request.point, setup, problems);
  if (request.engine != Engine::none) check_size(setup, problems);
  if (!setup.is_curve && !setup.optimizer.is_linear()) {
    problems.push_back(
        {"optimizer", fmt::format("optimizer is {}, but measure: critical is for sgd and nesterov; "
                                  "use measure: curve, with a search for the best eta",
                                  request.point.choice("optimizer"))});
  }
  return problems;
}

}  // namespace etasweep::mlp
