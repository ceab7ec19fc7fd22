#include "models/online/engines/engines.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "models/online/check.hpp"
#include "models/online/engines/measures.hpp"
#include "models/study.hpp"

namespace etasweep::online {
namespace {

/// How long `advance` works, and how long a measure does between two looks at the clock.
constexpr std::chrono::milliseconds slice_length{10};
constexpr double piece_seconds = 2e-4;

/// Whether the direct engine takes its examples in blocks.
bool is_blocked(const Setup& setup) {
  return setup.is_wide() || setup.N <= static_cast<double>(setup.K + setup.M);
}

/// For one run of a full group.
double example_seconds(const Setup& setup, Engine engine) {
  const auto K = static_cast<double>(setup.whole_K);
  const auto M = static_cast<double>(setup.whole_M);
  if (engine == Engine::reduced) return 1e-9 * (2 + 2.5 * (K + M) + K * (0.4 * M + 0.6 * K));
  if (is_blocked(setup))
    return 1e-9 * (100 + 8 * (K + M) +
                   setup.N * (4 + 0.1 * K + (setup.binary_inputs || M > setup.N ? 0.05 * M : 0)));
  return 1e-9 * (80 + setup.N * ((setup.binary_inputs ? 0.15 : 1) + 0.1 * M + 0.2 * K));
}

/// For finding eg and matching the units once.
double readout_seconds(const Setup& setup) {
  const auto fields = static_cast<double>(setup.whole_K + setup.whole_M);
  const auto terms_of = [](const ActivationForm& g) {
    return g.is_closed() ? static_cast<double>(g.value.size()) : 8;
  };
  const double terms = std::max(terms_of(*setup.activation), terms_of(*setup.teacher_activation));
  return 5e-7 + 5e-8 * fields * fields * terms * terms;
}

double run_seconds(const Request& request, const Setup& setup) {
  constexpr double typical_trials = 10;
  const double typical_escape = 15 * std::log(setup.N);  // In units of 1/eta.
  const double per_alpha = setup.N * example_seconds(setup, request.engine);
  const std::string& measure = request.study.measure;
  if (measure == "stability") return 2 * setup.horizon * per_alpha;
  if (measure == "critical") return typical_trials * 2 * setup.horizon * per_alpha;
  if (measure == "plateau") return std::min(setup.alpha_max, typical_escape / setup.eta) * per_alpha;
  const std::vector<double>& times = request.study.times;
  return (times.empty() ? 0 : times.back()) * per_alpha + times.size() * readout_seconds(setup);
}

std::unique_ptr<Measurement> make_measurement(const Request& request, const Runs& runs) {
  const std::string& measure = request.study.measure;
  if (measure == "stability") return measure_stability(runs);
  if (measure == "critical") return measure_critical_rate(runs);
  if (measure == "plateau") return measure_plateau(runs);
  return measure_curve(runs, request.study.times);
}

/// Repeats a measurement's pieces of work until the slice is over. Where slices end changes no result.
class SlicedSimulation final : public Simulation {
 public:
  SlicedSimulation(const Request& request, std::uint32_t first_run, std::uint32_t count)
      : runs_(make_runs(request, first_run, count)), measurement_(make_measurement(request, runs_)) {}

  bool advance(Values& values) override {
    const auto end = std::chrono::steady_clock::now() + slice_length;
    while (!measurement_->work(values)) {
      if (std::chrono::steady_clock::now() >= end) return false;
    }
    return true;
  }

  void transfer(Transfer& io) override { measurement_->transfer(io); }

 private:
  Runs runs_;
  std::unique_ptr<Measurement> measurement_;
};

}  // namespace

Runs make_runs(const Request& request, std::uint32_t first_run, std::uint32_t count) {
  const bool is_perturbed = is_linearised(request.study.measure);
  Runs runs{.setup = is_perturbed ? at_known_fixed_point(make_setup(request)) : make_setup(request),
            .engine = request.engine,
            .key = request.study.stream_key(request.point),
            .first = first_run,
            .count = count};
  runs.teacher = triangular_factor(runs.setup.T);
  const double affordable = piece_seconds / (count * example_seconds(runs.setup, runs.engine));
  runs.piece = static_cast<std::uint64_t>(std::ceil(affordable));
  return runs;
}

std::unique_ptr<Students> make_students(const Runs& runs, Dynamics dynamics, std::span<const double> eta) {
  if (runs.engine == Engine::reduced) return reduced_students(runs, dynamics, eta);
  return (is_blocked(runs.setup) ? wide_student : direct_student)(runs, dynamics, eta.front());
}

void Students::scale(std::size_t run, double factor) {
  Snapshot student = snapshot(run);
  for (const std::span<double> part :
       {student.along.values(), std::span(student.w), std::span(student.bias)}) {
    for (double& value : part) value *= factor;
  }
  replace(run, student, Matrix::diagonal(student.w.size(), student.w.size(), factor));
}

std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run, std::uint32_t count) {
  require(request.engine != Engine::none, "a simulation has an engine");
  require(count >= 1 && count <= (request.engine == Engine::reduced ? reduced_group : 1),
          "a simulation holds at most one group of runs");
  return std::make_unique<SlicedSimulation>(request, first_run, count);
}

Cost simulation_cost(const Request& request) {
  if (request.engine == Engine::none) return {};
  const Setup setup = sample_setup(request);
  const auto fields = static_cast<double>(setup.whole_K + setup.whole_M);
  const bool reduced = request.engine == Engine::reduced;
  const std::uint32_t group = !reduced ? 1 : setup.is_wide() ? reduced_group / 4 : reduced_group;
  const auto K = static_cast<double>(setup.whole_K);
  const double overlaps = 4 * fields * fields;
  const double numbers = overlaps + (reduced ? group * fields * (K + 50) : setup.N * (fields + K + 1));
  return {.run_seconds = 2e-6 + run_seconds(request, setup),
          .group = group,
          .memory_bytes = sizeof(double) * numbers};
}

}  // namespace etasweep::online
