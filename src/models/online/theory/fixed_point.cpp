#include "models/online/theory/fixed_point.hpp"

#include <algorithm>
#include <cmath>

#include "models/online/theory/scope.hpp"
#include "numerics/continuation.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/newton.hpp"
#include "numerics/norms.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {
namespace {

/// Each unit has begun to learn its own teacher unit.
Setup with_typical_start(Setup setup, double scattering, double pace) {
  const std::size_t K = setup.K;
  const Matrix teacher = semidefinite_root(setup.T);
  Matrix along(K, teacher.columns());
  OrderParameters& start = setup.start;
  double curvature = 0;
  for (std::size_t i = 0; i < K; ++i) {
    const std::size_t n = std::min(i, setup.M - 1);
    for (std::size_t c = 0; c < along.columns(); ++c) {
      const double scatter = scattering * std::sin(static_cast<double>(1 + 7 * i * i + 3 * c * (i + c + 1)));
      along(i, c) = (i == n ? 0.6 * teacher(n, c) : 0) + scatter * std::sqrt(setup.T(n, n));
    }
    start.w[i] = setup.v[n];
    start.bias[i] = i == n ? setup.phi[n] : 0;
    const Activation& g = *setup.activation->function;
    const double T = setup.T(n, n);
    curvature +=
        start.w[i] * start.w[i] * pair_averages(g, g, {start.bias[i], start.bias[i], T, T, T}).slope_slope;
  }
  start.R = along * transposed(teacher);
  start.Q = along * transposed(along);
  for (std::size_t i = 0; i < K; ++i)
    start.Q(i, i) += 0.4 * setup.T(std::min(i, setup.M - 1), std::min(i, setup.M - 1));
  setup.random_start = false;
  const double weight = largest_magnitude(start.w);
  // The critical rate is about 2 over the trace of the Hessian, but far less for steep polynomials.
  setup.eta = pace * (setup.activation->function->growth > 1 ? 0.01 : 0.3) /
              (curvature + 1e-3 * (weight > 0 ? weight * weight : 1));
  return for_fixed_points(std::move(setup));
}

/// Near a fold of the fast variables the entries are far above 1, and no measure of what is neutral.
bool is_stable(const Matrix& jacobian) {
  return spectral_abscissa(jacobian) <= std::min(neutral_rate(jacobian), 1e-5);
}

/// d ln eg/dt at a share of the state y; NaN if eg is below `least` there.
double growth_of_error(Flow& flow, std::vector<double> y, double share, double least) {
  std::vector<double> slope(y.size());
  for (double& value : y) value *= share;
  const std::optional<Observation> before = flow.observe(y);
  if (!before || before->eg < least || !flow.derivative(0, y, slope)) return not_a_number;
  const double span = 1e-6 / std::max(1.0, largest_magnitude(slope) / largest_magnitude(y));
  for (std::size_t j = 0; j < y.size(); ++j) y[j] += span * slope[j];
  const std::optional<Observation> after = flow.observe(y);
  return after ? std::log(after->eg / before->eg) / span : not_a_number;
}

}  // namespace

FixedPoint::FixedPoint(const Setup& setup, Start start, double pace, StopToken stop)
    : start_(start),
      setup_(with_typical_start(setup, start == Start::scattered ? 0.05 : 0, pace)),
      symmetry_(start == Start::scattered ? Symmetry(setup.K + setup.M) : symmetry_of_start(setup_)),
      stop_(stop),
      flow_(setup_, symmetry_, stop, Flow::Unit::teacher),
      whole_(setup_, symmetry_, stop),
      equilibrium_(flow_, stop, flow_.search_limits()) {}

Matrix FixedPoint::whole_jacobian(Flow& flow, std::span<const double> y, double eta,
                                  Differences differences) {
  if (start_ == Start::scattered) return jacobian_of(flow.continued(), 0, y);
  const std::optional<Observation> seen = flow.observe(y);
  return seen ? whole_.at(with_finite_biases(seen->mean), eta, differences)
              : Matrix::diagonal(1, 1, not_a_number);
}

// What breaks the symmetry has no say if it never grows faster than time itself.
bool FixedPoint::keeps_symmetry(const Path& path) {
  return std::all_of(path.rbegin(), path.rend(), [&](const auto& stage) {
    const auto& [time, y] = stage;
    return spectral_abscissa(whole_jacobian(flow_, y, setup_.eta, Differences::one_sided)) * time < 1;
  });
}

// Spare units can let eg fall as a mere power of time, and its last digits are the solver's noise. So once eg
// is small, learning goes on for a number of steps.
FixedPoint::Kind FixedPoint::find() {
  if (start_ == Start::symmetric && (symmetry_.is_trivial() || setup_.K > setup_.M)) return Kind::none;
  if (setup_.noise > 0 && lengthens_with_any_error(setup_)) return Kind::drifting;
  flow_.seek_rest(setup_.eta);
  const std::optional<std::vector<double>> start = flow_.start();
  if (!start) return Kind::none;
  const bool may_be_perfect = setup_.noise == 0 && setup_.weight_decay == 0;
  const auto error_at = [&](const std::vector<double>& y) {
    const std::optional<Observation> seen = may_be_perfect ? flow_.observe(y) : std::nullopt;
    return seen ? seen->eg : not_a_number;
  };
  const double first_error = error_at(*start);
  double steps_left = infinity;
  Path path;
  const Equilibrium::Outcome outcome =
      equilibrium_.find(*start, [&](double time, const std::vector<double>& y) {
        if (time > (path.empty() ? 1 : 4 * path.back().first)) path.emplace_back(time, y);
        const double error = error_at(y) / first_error;
        steps_left = std::min(steps_left - 1, error <= 1e-10 ? 10 : error <= 1e-7 ? 250 : infinity);
        return steps_left <= 0;
      });
  gentle_ =
      flow_.observe(equilibrium_.point()).value_or(Observation{.mean = setup_.start, .eg = not_a_number});
  if (std::isfinite(steps_left) || (may_be_perfect && gentle_.eg <= 1e-7 * first_error)) return Kind::perfect;
  if (equilibrium_.is_spent()) return Kind::unknown;
  if (outcome == Equilibrium::Outcome::none && equilibrium_.is_drifting() &&
      (start_ == Start::scattered || keeps_symmetry(path)))
    return Kind::drifting;
  if (equilibrium_.is_stuck() && fast_failure() == nullptr && largest_magnitude(equilibrium_.point()) < 100)
    return Kind::singular;
  if (outcome != Equilibrium::Outcome::stable) return Kind::none;
  const bool is_saddle =
      start_ == Start::symmetric &&
      !is_stable(whole_jacobian(flow_, equilibrium_.point(), setup_.eta, Differences::one_sided));
  return is_saddle ? Kind::none : Kind::imperfect;
}

OrderParameters FixedPoint::student() const { return with_finite_biases(gentle_.mean); }

// A jump of the rate can leave the basin of a point that is still stable. That basin widens as the rate
// falls.
const OrderParameters& FixedPoint::start_for(double eta) {
  if (!(eta < critical_rate()) || branch_.empty()) return gentle_.mean;
  const auto above = branch_.lower_bound(eta);
  return above == branch_.end() ? branch_.rbegin()->second : above->second;
}

FixedPoint::Growth FixedPoint::growth_at(double eta) {
  Setup changed = setup_;
  changed.start = with_finite_biases(start_for(eta));
  Flow flow(changed, symmetry_, stop_, Flow::Unit::teacher);
  const std::optional<std::vector<double>> start = flow.start();
  if (!start) return {};
  if (eta == 0) {
    const Flow whole(changed, Symmetry(setup_.K + setup_.M), stop_);
    return {.is_stable = true, .rate = 0, .modes = std::vector<double>(whole.size())};
  }
  const double time_unit = flow.seek_rest(eta);
  Equilibrium moved(flow, stop_, flow.search_limits());
  const Equilibrium::Outcome outcome = moved.find(*start);
  if (outcome != Equilibrium::Outcome::none) {
    const Matrix jacobian = whole_jacobian(flow, moved.point(), eta, Differences::central);
    Growth growth{.is_stable = outcome == Equilibrium::Outcome::stable &&
                               (start_ == Start::scattered || is_stable(jacobian)),
                  .modes = eigenvalue_real_parts(jacobian)};
    for (double& mode : growth.modes) mode *= time_unit;
    // The zero modes of homogeneous units show as the error of the differences, as does any growth below the
    // critical rate.
    const bool cannot_grow = growth.is_stable && eta < critical_rate() && !growth.modes.empty();
    const double error = std::max(1e-8 * time_unit, cannot_grow ? 3 * growth.modes.front() : 0);
    const auto top = std::ranges::find_if(growth.modes, [&](double mode) { return std::abs(mode) > error; });
    if (!growth.modes.empty()) growth.rate = top == growth.modes.end() ? 0 : *top;
    if (growth.rate > 0 && eta > critical_rate()) growth.is_stable = false;  // However slow the mode.
    return growth;
  }

  if (moved.is_spent() || moved.is_drifting()) return {.is_spent = moved.is_spent()};

  // The search has left off where the student was running away.
  const double earlier = growth_of_error(flow, moved.point(), 0.25, 1e3 * gentle_.eg);
  const double rate = growth_of_error(flow, moved.point(), 0.5, 1e3 * gentle_.eg);
  return {.rate = earlier > 0 && rate > 1.2 * earlier ? infinity : time_unit * rate};
}

double FixedPoint::critical_rate() {
  if (critical_rate_) return *critical_rate_;
  double eta = setup_.eta;
  FlowFamily family{flow_, [&](double rate) { flow_.seek_rest(eta = rate); }, stop_};
  if (start_ == Start::symmetric) {
    family.wider_jacobian = [&](auto y, Differences differences) {
      return whole_jacobian(flow_, y, eta, differences);
    };
  }
  family.visit = [&](double rate, std::span<const double> y) {
    const std::optional<Observation> seen = flow_.observe(y);
    if (!seen) return;
    branch_[rate] = seen->mean;
    gentle_.caveats.insert(gentle_.caveats.end(), seen->caveats.begin(), seen->caveats.end());
  };
  return critical_rate_.emplace(end_of_stability(family, equilibrium_.point(), setup_.eta, 1e3 * setup_.eta));
}

}  // namespace etasweep::online
