#include "models/online/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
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

/// Checking an array takes the cube of this.
constexpr double max_array_units = 512;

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

void check_texts(const Request& request, Problems& problems) {
  for (const char* name : {"activation", "teacher_activation"}) {
    const std::string& text = request.point.text(name);
    const std::string problem = activation_problem(text, std::string_view(name) == "activation");
    if (problem.empty()) continue;
    problems.push_back({name, fmt::format("{} = '{}' {}", name, text, problem)});
    break;
  }
  try {
    const Schedule schedule(request.point, "alpha");
    const int samples = schedule.is_constant() || request.study.times.empty() ? 0 : 256;
    for (int j = 0; j <= samples; ++j) {
      const double alpha = j == 0 ? 0 : request.study.times.back() * j / samples;
      if (schedule(alpha) >= -1e-12) continue;
      throw InputError(
          fmt::format("the schedule '{}' is negative at alpha = {}; max(0, ...) would stop it at 0",
                      request.point.text("schedule"), format_number(alpha)));
    }
  } catch (const InputError& error) {
    problems.push_back({"schedule", error.what()});
  }
}

/// Runs start at the fixed point, and may not ask the theory where it is.
void check_perturbed_runs(const std::string& measure, const Setup& setup, Problems& problems) {
  if (setup.is_wide() &&
      (setup.activation->is_linear() || (setup.activation->homogeneity > 0 && setup.trains_w()))) {
    problems.push_back(
        {"K",
         fmt::format(
             "K = {}, but runs take out the zero modes of this activation only up to K = {}; set runs to 0",
             setup.whole_K, max_narrow_units)});
  }
  if (has_known_fixed_point(setup)) return;
  const auto [key, cause] = [&]() -> std::pair<const char*, std::string> {
    if (setup.noise != 0) return {"noise", fmt::format("noise = {}", setup.noise)};
    if (setup.weight_decay != 0)
      return {"weight_decay", fmt::format("weight_decay = {}", setup.weight_decay)};
    if (setup.weight_decay_w != 0 && setup.trains_w())
      return {"weight_decay_w", fmt::format("weight_decay_w = {}", setup.weight_decay_w)};
    if (setup.activation != setup.teacher_activation)
      return {"teacher_activation", "teacher_activation differs from activation"};
    return {"M", fmt::format("K = {} and M = {}", setup.whole_K, setup.whole_M)};
  }();
  problems.push_back(
      {key, fmt::format("{}, but the runs of measure {} perturb a student that equals its teacher, but for "
                        "one silent sigmoid unit; set runs to 0 for the theory alone, or use measure curve",
                        cause, measure)});
}

/// Where N ≤ K + M, the units cannot have any overlaps that are asked for.
void check_crowding(const Request& request, const Setup& setup, Problems& problems) {
  const std::size_t units =
      setup.whole_K + (is_linearised(request.study.measure) ? setup.whole_K : setup.whole_M);
  if (setup.N > static_cast<double>(units)) return;
  if (request.engine == Engine::reduced || setup.N < 2 ||
      (is_linearised(request.study.measure) && (setup.K != setup.M || setup.activation->is_linear() ||
                                                (setup.activation->homogeneity > 0 && setup.trains_w())))) {
    problems.push_back({"N", fmt::format("N = {}, but these runs need N > K + M = {}, so that the inputs "
                                         "have room for student and teacher",
                                         format_number(setup.N), units)});
  }
  for (const char* name : {"T", "Q0", "R0"}) {
    if (request.network_array(name) == nullptr) continue;
    problems.push_back({name, fmt::format("{} is a matrix, which runs can hold only for N > K + M = {}; "
                                          "raise N, or give one number for its diagonal",
                                          name, units)});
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
  const auto units = static_cast<double>(setup.whole_K + setup.whole_M);
  if (std::max(setup.whole_K, setup.whole_M) > max_run_units) {
    const char* const name = setup.whole_K > max_run_units ? "K" : "M";
    problems.push_back(
        {name, fmt::format("{} = {}, but runs have at most {} units; set runs to 0 for the theory alone",
                           name, format_number(request.point[name]), max_run_units)});
    return;
  }
  check_crowding(request, setup, problems);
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

}  // namespace

std::vector<Problem> check_point(const Request& request) {
  Problems problems;
  check_shapes(request, problems);
  check_texts(request, problems);
  if (!problems.empty()) return problems;
  for (const char* name : {"T", "v", "phi", "Q0", "R0", "w0", "bias0"}) {
    if (request.network_array(name) && std::max(request.point["K"], request.point["M"]) > max_array_units)
      return {{name, fmt::format("{} is an array, which a network may have only for up to {} units", name,
                                 max_array_units)}};
  }

  const Setup setup = sample_setup(request);
  const std::string& measure = request.study.measure;
  check_network(request, setup, problems);
  check_size(request, setup, problems);
  if (is_linearised(measure) && request.engine != Engine::none)
    check_perturbed_runs(measure, setup, problems);
  if (measure == "plateau") check_plateau(setup, problems);
  if (setup.is_wide() && request.study.keeps("overlaps")) {
    problems.push_back({"keep", fmt::format("overlaps can be kept only for up to {} units; leave them out",
                                            max_narrow_units)});
  }
  return problems;
}

bool start_is_semidefinite(const Setup& setup) {
  return is_semidefinite(joint_fields(setup, setup.start).covariance);
}

}  // namespace etasweep::online
