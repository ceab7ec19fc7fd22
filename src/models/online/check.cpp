#include "models/online/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "core/text.hpp"
#include "models/study.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {
namespace {

using Problems = std::vector<Problem>;

/// Examples are counted exactly in a double.
constexpr double max_examples = 0x1p53;

/// 2 GB of weights in one run of the direct engine.
constexpr double max_direct_weights = 0x1p28;

/// The most fields that theory integrates over by quadrature.
constexpr std::size_t max_quadrature_fields = 6;

/// The most units, or fast variables, whose covariance theory solves for: the work grows as the sixth power.
constexpr std::size_t max_stability_units = 32;

bool is_linearised(std::string_view measure) { return measure == "stability" || measure == "critical"; }

std::string shape_text(std::size_t rows, std::size_t columns) {
  return columns == 0 ? "a list of " + counted(rows, "number") : fmt::format("a {}x{} matrix", rows, columns);
}

void check_shapes(const Request& request, Problems& problems) {
  const auto K = static_cast<std::size_t>(request.point["K"]);
  const auto M = static_cast<std::size_t>(request.point["M"]);
  struct Shape {
    const char* name;
    std::size_t rows;
    std::size_t columns;
  };
  for (const Shape& wanted : {Shape{"T", M, M}, Shape{"v", M, 0}, Shape{"phi", M, 0}, Shape{"Q0", K, K},
                              Shape{"R0", K, M}, Shape{"w0", K, 0}, Shape{"bias0", K, 0}}) {
    const auto given = request.network_array(wanted.name);
    if (given == nullptr || (given->rows == wanted.rows && given->columns == wanted.columns)) continue;
    problems.push_back(
        {wanted.name, fmt::format("{} has the wrong shape: it is {}, but K = {} and M = {} need {}",
                                  wanted.name, shape_text(given->rows, given->columns), K, M,
                                  shape_text(wanted.rows, wanted.columns))});
  }
}

/// Whether a matrix of overlaps can belong to real vectors.
bool check_overlaps(const char* name, const Matrix& overlaps, Problems& problems) {
  for (std::size_t i = 0; i < overlaps.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (overlaps(i, j) == overlaps(j, i)) continue;
      problems.push_back({name, fmt::format("{} must be symmetric, but row {} has {} where row {} has {}",
                                            name, i + 1, overlaps(i, j), j + 1, overlaps(j, i))});
      return false;
    }
  }
  if (is_semidefinite(overlaps)) return true;
  problems.push_back(
      {name, fmt::format("{} is indefinite, so no vectors have these overlaps; it must be positive "
                         "semidefinite: raise its diagonal or lower its other entries",
                         name)});
  return false;
}

bool start_is_semidefinite(const Setup& setup) {
  return is_semidefinite(joint_fields(setup, setup.start).covariance);
}

void check_network(const Request& request, const Setup& setup, Problems& problems) {
  const auto given = [&](const char* name) { return request.network_array(name) != nullptr; };
  const bool teacher_exists = !given("T") || check_overlaps("T", setup.T, problems);
  for (std::size_t n = 0; teacher_exists && n < setup.M; ++n) {
    if (setup.T(n, n) > 0) continue;
    problems.push_back(
        {"T", fmt::format("T gives teacher unit {} no length; its diagonal must be positive", n + 1)});
  }
  if (is_linearised(request.study.measure)) return;

  const bool student_exists = !given("Q0") || check_overlaps("Q0", setup.start.Q, problems);
  if (teacher_exists && student_exists && !setup.random_start && !start_is_semidefinite(setup)) {
    problems.push_back(
        {"R0",
         "the start is indefinite: no vectors have the overlaps R0, Q0 and T together; lower R0 "
         "or raise Q0 until [Q0 R0; R0' T] is positive semidefinite (for one unit, R0^2 <= Q0 T)"});
  }
  if (std::isnan(setup.start.w.front())) {
    problems.push_back(
        {"w0", fmt::format("w0 is required: it defaults to v, which lists M = {} weights, but the "
                           "student has K = {} units",
                           setup.M, setup.K)});
  }
}

void check_fixed_point(const std::string& measure, const Setup& setup, Problems& problems) {
  if (setup.K != setup.M) {
    problems.push_back(
        {"M", fmt::format("K = {} and M = {}, but measure {} perturbs a student that equals its "
                          "teacher, and so needs K = M",
                          setup.K, setup.M, measure)});
  }
  if (setup.activation != setup.teacher_activation) {
    problems.push_back({"teacher_activation",
                        fmt::format("teacher_activation differs from activation, but measure {} perturbs a "
                                    "student that equals its teacher; leave it out",
                                    measure)});
  }
  for (const auto& [name, value] : {std::pair{"noise", setup.noise},
                                    {"weight_decay", setup.weight_decay},
                                    {"weight_decay_w", setup.weight_decay_w}}) {
    if (value == 0) continue;
    problems.push_back(
        {name, fmt::format("{} = {}, but measure {} needs the teacher to be a fixed point, which it "
                           "is only without noise and decay; set it to 0 or use measure curve",
                           name, value, measure)});
  }
}

void check_plateau(const Setup& setup, Problems& problems) {
  for (const auto& [name, units] : {std::pair{"K", setup.K}, {"M", setup.M}}) {
    if (units >= 2) continue;
    problems.push_back(
        {name, fmt::format("{0} = 1, but a plateau is a state in which several student units share "
                           "several teacher units; {0} must be at least 2",
                           name)});
    break;
  }
  if (setup.eta == 0) problems.push_back({"eta", "eta = 0 leads to no plateau; give a small positive rate"});
}

void check_run_size(const Request& request, const Setup& setup, Problems& problems) {
  const auto units = static_cast<double>(setup.K + setup.M);
  if (setup.N <= units) {
    problems.push_back(
        {"N", fmt::format("N = {}, but runs need N > K + M = {}, so that the inputs have room for "
                          "student and teacher",
                          format_number(setup.N), setup.K + setup.M)});
  }
  if (request.engine == Engine::direct && setup.N * units > max_direct_weights) {
    problems.push_back(
        {"N", fmt::format("N = {} is too large for the direct engine, which holds at most 2^28 "
                          "weights, N (K + M); lower N, or use the reduced engine",
                          format_number(setup.N))});
  }
  const std::vector<double>& times = request.study.times;
  auto [key, duration] = std::pair{"alpha", times.empty() ? 0 : times.back()};
  if (is_linearised(request.study.measure)) std::tie(key, duration) = std::pair{"horizon", 2 * setup.horizon};
  if (request.study.measure == "plateau") std::tie(key, duration) = std::pair{"alpha_max", setup.alpha_max};
  if (duration * setup.N > max_examples) {
    problems.push_back(
        {key, fmt::format("{} and N = {} ask for {:.3g} examples in a run, but the most is 2^53; "
                          "lower one of them",
                          key, format_number(setup.N), duration * setup.N)});
  }
}

void check_size(const Request& request, const Setup& setup, Problems& problems) {
  const bool has_runs = request.engine != Engine::none;
  if (!std::isnan(setup.N)) {
    if (has_runs) check_run_size(request, setup, problems);
  } else if (has_runs) {
    problems.push_back({"N", "N is required for runs; give the number of inputs, or set runs to 0"});
  } else if (request.study.measure == "curve" && setup.random_start) {
    problems.push_back({"N",
                        "N is required for a curve from a random start, whose overlap is of order 1/sqrt(N); "
                        "give N, or a fixed R0"});
  }
}

std::string fluctuation_obstacle(const Setup& setup) {
  const bool has_tanh = setup.activation == Activation::tanh || setup.teacher_activation == Activation::tanh;
  if (setup.trains_w() && setup.trains_bias() && (has_tanh || setup.K + setup.M > 4)) {
    return "fast scaling of w and biases together, with tanh or K + M > 4";
  }
  if (setup.trains_w() && has_tanh && setup.K + setup.M > max_quadrature_fields) {
    return fmt::format("fast scaling of w with tanh and K + M > {}", max_quadrature_fields);
  }
  return {};
}

}  // namespace

std::vector<Problem> check_point(const Request& request) {
  Problems problems;
  check_shapes(request, problems);
  if (!problems.empty()) return problems;

  const Setup setup = make_setup(request);
  const std::string& measure = request.study.measure;
  check_network(request, setup, problems);
  check_size(request, setup, problems);
  if (is_linearised(measure)) check_fixed_point(measure, setup, problems);
  if (measure == "plateau") check_plateau(setup, problems);
  if (setup.closure == Closure::exact) {
    const std::string obstacle = exact_closure_obstacle(setup);
    if (!obstacle.empty()) {
      problems.push_back({"closure", "closure = exact, but " + obstacle + "; use closure auto or gaussian"});
    }
  }
  return problems;
}

std::string exact_closure_obstacle(const Setup& setup) {
  if (setup.scaling > 0) return {};
  if (setup.trains_bias()) return "the moments of fast biases have no exact solution";
  if (setup.trains_w() && setup.K + setup.M > max_quadrature_fields) {
    return fmt::format("the higher moments of fast w are integrated only for K + M <= {}",
                       max_quadrature_fields);
  }
  return {};
}

std::string theory_obstacle(const Setup& setup, std::string_view measure) {
  const bool fluctuates = setup.scaling == 0 && setup.has_fast_variables();
  if (is_linearised(measure)) {
    const std::size_t groups = fluctuates && setup.trains_w() && setup.trains_bias() ? 2 : 1;
    if (setup.K * groups <= max_stability_units) return {};
    return fmt::format("the stability of more than {} units{}", max_stability_units / groups,
                       groups > 1 ? " whose w and biases are both fast" : "");
  }
  const auto differ = [](const std::vector<double>& values) {
    return std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) != values.end();
  };
  if (measure == "plateau" &&
      ((!setup.trains_w() && differ(setup.start.w)) || (!setup.trains_bias() && differ(setup.start.bias)))) {
    return "the plateau of student units whose untrained w or biases differ";
  }
  if (setup.random_start && !start_is_semidefinite(setup)) {
    return "a random start whose typical R is impossible beside Q0 and T";
  }
  return fluctuates ? fluctuation_obstacle(setup) : std::string();
}

bool plateau_drifts(const Setup& setup) {
  return setup.activation == Activation::relu && setup.trains_w() && setup.weight_decay == 0;
}

std::string point_notice(const Request& request) {
  const Setup setup = make_setup(request);
  const std::string& measure = request.study.measure;
  const std::string obstacle = theory_obstacle(setup, measure);
  if (!obstacle.empty()) return "there is no theory for " + obstacle + "; its theory columns are NaN";
  if (measure == "plateau" && plateau_drifts(setup)) {
    return "relu units with trained w and no weight_decay lengthen for ever, so their plateau is no fixed "
           "point; "
           "eg_theory and escape_rate_theory are NaN";
  }
  const auto outlasts_horizon = [&](double rate) {
    return rate > 0 && rate * std::pow(setup.N, 1 - setup.scaling) * setup.horizon < 2;
  };
  if (is_linearised(measure) && request.engine != Engine::none &&
      (outlasts_horizon(setup.eta_w) || outlasts_horizon(setup.eta_bias))) {
    return "at the smallest eta_w or eta_bias, w or the biases hardly move within the horizon, so chance "
           "decides "
           "the sign of a run's rate; raise horizon above 2 divided by that rate";
  }
  return {};
}

}  // namespace etasweep::online
