// The measures `stability` and `critical`.
#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <functional>

#include "models/online/theory/fixed_point.hpp"
#include "models/online/theory/linearisation.hpp"
#include "models/online/theory/scope.hpp"
#include "models/online/theory/theory.hpp"

namespace etasweep::online {
namespace {

/// A mode that decays by fewer factors e than this within the horizon is still there when a run measures.
constexpr double least_decay = 2;

double top_of(const std::vector<double>& falling) { return falling.empty() ? not_a_number : falling.front(); }

/// lambda_perp is convex in η and lambda_par falls, so the best rate is the minimum of the first, or else
/// the later point at which the two bounds on the decay cross.
double optimal_rate(const Linearisation& linearisation, double critical) {
  const auto perpendicular = [&](double eta) { return top_of(linearisation.perpendicular(eta)); };
  const auto lead = [&](double eta) { return perpendicular(eta) - 2 * top_of(linearisation.parallel(eta)); };
  const auto in_units = [&](double fraction) { return perpendicular(fraction * critical); };
  const double best = critical * boost::math::tools::brent_find_minima(in_units, 0.0, 1.0, 26).first;
  const double lead_at_best = lead(best);
  if (!(lead_at_best < 0)) return best;
  const double lead_at_critical = lead(critical);
  if (!(lead_at_critical > 0)) return critical;
  std::uintmax_t iterations = 100;
  const auto [low, high] =
      boost::math::tools::toms748_solve(lead, best, critical, lead_at_best, lead_at_critical,
                                        boost::math::tools::eps_tolerance<double>(44), iterations);
  return (low + high) / 2;
}

bool has_all_modes(const Setup& setup) { return setup.whole_K <= most_linearised_units(setup); }

std::unique_ptr<Linearisation> linearise(const Setup& setup, StopToken stop) {
  return has_all_modes(setup) ? whole_linearisation(setup, stop) : wide_linearisation(setup);
}

void note_horizon(const Setup& setup, const Linearisation& linearisation, double eta, Values& theory) {
  double slowest = std::fmin(eta * linearisation.least_damping(), -2 * top_of(linearisation.parallel(eta)));
  for (const double rate : {setup.eta_w, setup.eta_bias}) {
    if (rate > 0 && setup.scaling < 1)
      slowest = std::min(slowest, rate * std::pow(setup.N, 1 - setup.scaling));
  }
  if (slowest == 0) return;  // Nothing moves, and no horizon would be long enough.
  if (!std::isnan(setup.N) && slowest * setup.horizon < least_decay) theory.note(notes::short_horizon);
}

void write_modes(std::vector<double> modes, Values& theory) {
  std::erase_if(modes, [](double value) { return std::isnan(value); });
  std::sort(modes.begin(), modes.end(), std::greater<>());
  const std::span<double> lambda = theory.of("lambda");
  std::copy_n(modes.begin(), std::min(modes.size(), lambda.size()), lambda.begin());
}

void stability_at_teacher(const Setup& setup, bool has_runs, Values& theory, StopToken stop) {
  const std::unique_ptr<Linearisation> linearisation = linearise(setup, stop);
  std::vector<double> modes = linearisation->perpendicular(setup.eta);
  const std::vector<double> parallel = linearisation->parallel(setup.eta);
  if (linearisation->least_damping() == 0) theory.note(notes::no_gradient);
  if (parallel.empty()) theory.note(notes::no_parallel_mode);
  const double critical = linearisation->critical_rate();
  if (critical == 0) theory.note(notes::fast_unstable);

  // eg is linear in q, but quadratic in the other departures. What nothing damps stays as it is.
  double rate = std::fmax(top_of(modes), 2 * top_of(parallel));
  if (std::isnan(rate)) rate = 0;
  if (setup.eta < critical) rate = std::min(rate, 0.0);  // A silent unit's modes are 0 but for rounding.
  if (linearisation->has_coincident_units() && rate < 0) {
    rate = 0;
    theory.note(notes::coincident);
  }
  theory.of("lambda_perp")[0] = modes.empty() ? 0 : top_of(modes);
  theory.of("lambda_par")[0] = top_of(parallel);
  theory.of("rate")[0] = rate;
  theory.of("unstable")[0] = rate > 0 ? 1 : 0;
  theory.of("eta_c")[0] = critical;
  if (has_runs && rate * setup.horizon < least_decay) note_horizon(setup, *linearisation, setup.eta, theory);

  const std::vector<double> hidden = linearisation->hidden(setup.eta);
  modes.insert(modes.end(), parallel.begin(), parallel.end());
  modes.insert(modes.end(), hidden.begin(), hidden.end());
  if (!has_all_modes(setup)) modes = {*std::ranges::max_element(modes)};
  if (!has_all_modes(setup) && !setup.is_wide()) theory.note(notes::top_mode_only);
  write_modes(std::move(modes), theory);
}

void critical_at_teacher(const Setup& setup, bool has_runs, Values& theory, StopToken stop) {
  const bool needs_few_modes = setup.K > 4 && has_independent_units(setup) && !setup.activation->is_linear();
  const std::unique_ptr<Linearisation> linearisation =
      needs_few_modes ? wide_linearisation(setup) : linearise(setup, stop);
  const double critical = theory.of("eta_c")[0] = linearisation->critical_rate();
  if (critical == 0) return theory.note(notes::fast_unstable);
  if (std::isinf(critical)) return theory.note(notes::no_gradient);
  theory.of("eta_opt")[0] = optimal_rate(*linearisation, critical);
  if (has_runs) note_horizon(setup, *linearisation, critical, theory);
}

void stability_with_error(const Setup& setup, FixedPoint& fixed_point, Values& theory) {
  const FixedPoint::Growth growth = fixed_point.growth_at(setup.eta);
  if (growth.is_spent) return theory.note(notes::spent);
  if (growth.modes.empty()) theory.note(notes::fixed_point_lost);
  theory.of("rate")[0] = growth.rate;
  theory.of("unstable")[0] = growth.is_stable ? 0 : 1;
  write_modes(growth.modes, theory);
}

// A student far from its teacher may bear only a much lower rate than one like it.
FixedPoint::Kind find_fixed_point(const Setup& setup, std::optional<FixedPoint>& search, StopToken stop) {
  using enum FixedPoint::Kind;
  FixedPoint::Kind kind = none;
  for (const double pace : {1.0, 0.1}) {
    kind = search.emplace(setup, FixedPoint::Start::symmetric, pace, stop).find();
    if (kind != imperfect && kind != drifting)
      kind = search.emplace(setup, FixedPoint::Start::scattered, pace, stop).find();
    if (kind != none && kind != drifting) break;
  }
  return kind;
}

void linearised_theory(const Setup& setup, bool is_critical, Values& theory, StopToken stop) {
  const auto at_teacher = is_critical ? critical_at_teacher : stability_at_teacher;
  if (has_known_fixed_point(setup)) return at_teacher(at_known_fixed_point(setup), true, theory, stop);
  std::optional<FixedPoint> search;
  const FixedPoint::Kind kind = find_fixed_point(setup, search, stop);
  FixedPoint& fixed_point = *search;
  if (kind == FixedPoint::Kind::unknown) return theory.note(notes::spent);
  if (kind == FixedPoint::Kind::singular) return theory.note(notes::singular);
  if (kind == FixedPoint::Kind::none && fixed_point.fast_failure() != nullptr)
    theory.note(fixed_point.fast_failure());
  if (kind == FixedPoint::Kind::none || kind == FixedPoint::Kind::drifting)
    return theory.note(notes::no_fixed_point);
  if (kind == FixedPoint::Kind::perfect) {
    theory.note(notes::one_of_many);
    return at_teacher(with_teacher(setup, fixed_point.student()), false, theory, stop);
  }
  theory.note(notes::imperfect);
  if (!is_critical) stability_with_error(setup, fixed_point, theory);
  theory.of("eta_c")[0] = fixed_point.critical_rate();
  for (const notes::Note caveat : fixed_point.caveats()) theory.note(caveat);
  if (std::isinf(theory.of("eta_c")[0])) theory.note(notes::always_stable);
}

}  // namespace

void stability_theory(const Setup& setup, Values& theory, StopToken stop) {
  linearised_theory(setup, false, theory, stop);
}

void critical_theory(const Setup& setup, Values& theory, StopToken stop) {
  linearised_theory(setup, true, theory, stop);
}

}  // namespace etasweep::online
