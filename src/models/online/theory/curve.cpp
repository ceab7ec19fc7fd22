#include <algorithm>
#include <cmath>

#include "models/online/theory/flow.hpp"
#include "models/online/theory/theory.hpp"

namespace etasweep::online {
namespace {

/// A solution that breaks off with eg above this has run away to infinity.
constexpr double runaway_size = 1e9;

void record(const Observation& seen, std::size_t time, Values& theory) {
  const auto put = [&](std::string_view name, std::span<const double> values) {
    const Slot* slot = theory.layout().find(name);
    if (slot == nullptr) return;
    std::copy_n(values.begin(), slot->rows * slot->columns, &theory.row(0)[slot->index(time)]);
  };
  put("eg", {&seen.eg, 1});
  put("w_var", {&seen.w_variance, 1});
  put("bias_var", {&seen.bias_variance, 1});
  for (const char* name : {"R", "R_full"}) put(name, seen.mean.R.values());
  for (const char* name : {"Q", "Q_full"}) put(name, seen.mean.Q.values());
  for (const char* name : {"w", "w_full"}) put(name, seen.mean.w);
  for (const char* name : {"bias", "bias_full"}) put(name, seen.mean.bias);
}

/// A student that starts as its teacher never moves, even where rounding errors would grow.
bool starts_as_teacher(const Setup& setup) {
  const OrderParameters& start = setup.start;
  return setup.activation == setup.teacher_activation && setup.noise == 0 && setup.weight_decay == 0 &&
         setup.weight_decay_w == 0 && start.Q == setup.T && start.R == setup.T && start.w == setup.v &&
         start.bias == setup.phi;
}

}  // namespace

void curve_theory(const Setup& setup, std::span<const double> times, Values& theory, StopToken stop) {
  if (starts_as_teacher(setup)) {
    for (std::size_t time = 0; time < times.size(); ++time) record({.mean = setup.start}, time, theory);
    return;
  }
  Flow flow(setup, stop);
  flow.preserve_symmetry();
  std::optional<std::vector<double>> y = flow.start();
  if (!y) return;
  OdeSolver solver(flow, *y, flow.options());
  std::size_t time = 0;
  for (; time < times.size() && solver.solve_at(times[time], *y); ++time) {
    stop.poll();
    const std::optional<Observation> seen = flow.observe(*y);
    if (!seen) return;
    record(*seen, time, theory);
  }
  if (time == times.size()) return;
  const std::optional<Observation> last = flow.observe(solver.state());
  if (last && last->eg > runaway_size) {
    for (double& eg : theory.of("eg").subspan(time)) eg = infinity;
  }
}

double theory_seconds(const Setup& setup, std::string_view measure, std::size_t times) {
  if (measure == "curve" || measure == "plateau") {
    return (2000 + static_cast<double>(times)) * seconds_per_derivative(setup);
  }
  const auto modes = static_cast<double>(setup.K * setup.K);
  return (3e-6 + 1e-7 * modes * modes + 2e-10 * modes * modes * modes) * (measure == "critical" ? 4 : 1);
}

}  // namespace etasweep::online
