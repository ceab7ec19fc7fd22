#include <algorithm>
#include <cmath>

#include "models/online/matching.hpp"
#include "models/online/theory/flow.hpp"
#include "models/online/theory/scope.hpp"
#include "models/online/theory/theory.hpp"
#include "models/online/theory/trajectory.hpp"
#include "numerics/norms.hpp"

namespace etasweep::online {
namespace {

void record(const Observation& seen, std::size_t time, Values& theory) {
  const auto put = [&](std::string_view name, std::span<const double> values) {
    const Slot* slot = theory.layout().find(name);
    if (slot == nullptr) return;
    std::copy_n(values.begin(), slot->rows * slot->columns, &theory.row(0)[slot->index(time)]);
  };
  for (const notes::Note caveat : seen.caveats) theory.note(caveat);
  put("eg", {&seen.eg, 1});
  put("w_var", {&seen.w_variance, 1});
  put("bias_var", {&seen.bias_variance, 1});
  for (const char* name : {"R", "R_full"}) put(name, seen.mean.R.values());
  for (const char* name : {"Q", "Q_full"}) put(name, seen.mean.Q.values());
  for (const char* name : {"w", "w_full"}) put(name, seen.mean.w);
  for (const char* name : {"bias", "bias_full"}) put(name, seen.mean.bias);
}

/// With its units in the order and the signs that runs from a random start are given, so that the two
/// compare.
Observation matched(const Setup& setup, Observation seen) {
  if (matched_order(setup, seen.mean).front() != 0) {  // The variances are known of the old first unit alone.
    if (seen.w_variance != 0) seen.w_variance = not_a_number;
    if (seen.bias_variance != 0) seen.bias_variance = not_a_number;
    if (std::isnan(seen.w_variance + seen.bias_variance)) seen.caveats.push_back(notes::other_unit);
  }
  seen.mean = match_units(setup, seen.mean);
  return seen;
}

/// A student that starts as its teacher never moves, even where rounding errors would grow.
bool starts_as_teacher(const Setup& setup) {
  const OrderParameters& start = setup.start;
  return setup.activation == setup.teacher_activation && setup.noise == 0 && setup.weight_decay == 0 &&
         setup.weight_decay_w == 0 && setup.whole_K == setup.whole_M && start.Q == setup.T &&
         start.R == setup.T && start.w == setup.v && start.bias == setup.phi;
}

/// The solution at rising times.
///
/// At eg = 0 the flow of relu units is not smooth, so its steps never grow. Once their eg has been below what
/// the solver resolves at a time and again at twice that time, the curve has ended.
class Curve {
 public:
  Curve(const Setup& setup, Flow& flow, std::vector<double> start)
      : trajectory_(flow, std::move(start)),
        next_look_(setup.activation->has_kink() && !setup.schedule ? 50 / (setup.eta * weight_factor(setup))
                                                                   : infinity),
        least_error_(3e-11 * std::min(1.0, weight_factor(setup) * largest_magnitude(setup.T.values()))) {}

  std::optional<Observation> at(double alpha) {
    for (; !end_ && next_look_ < alpha; next_look_ *= 2) {
      const std::optional<Observation> seen = trajectory_.at(next_look_);
      if (!seen) return std::nullopt;
      const bool has_learnt = seen->eg < least_error_;
      if (has_learnt && had_learnt_) end_ = seen;
      had_learnt_ = has_learnt;
    }
    return end_ ? end_ : trajectory_.at(alpha);
  }

  notes::Note why_ended() { return trajectory_.why_ended(); }

 private:
  Trajectory trajectory_;
  double next_look_;
  double least_error_;
  bool had_learnt_ = false;
  std::optional<Observation> end_;
};

}  // namespace

void curve_theory(const Setup& setup, std::span<const double> times, Values& theory, StopToken stop) {
  if (starts_as_teacher(setup)) {
    for (std::size_t time = 0; time < times.size(); ++time) record({.mean = setup.start}, time, theory);
    return;
  }
  Flow flow(setup, symmetry_of_curve(setup), stop);
  flow.expect_curve();
  const std::optional<std::vector<double>> start = flow.start();
  if (!start) return theory.note(flow.fast_failure());
  Curve curve(setup, flow, *start);
  for (std::size_t time = 0; time < times.size(); ++time) {
    stop.poll();
    const std::optional<Observation> seen = curve.at(times[time]);
    flow.check_schedule(times[time]);
    if (!seen || !std::isfinite(seen->eg)) {
      const notes::Note reason = seen ? notes::runaway : curve.why_ended();
      if (reason == notes::runaway)
        std::fill(theory.of("eg").begin() + time, theory.of("eg").end(), infinity);
      return theory.note(reason);
    }
    record(setup.random_start ? matched(setup, *seen) : *seen, time, theory);
  }
}

}  // namespace etasweep::online
