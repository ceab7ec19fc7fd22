// The symmetric plateau of a committee (Saad and Solla). The flow commutes with permutations of the student's
// units, and of the teacher's if those are alike, so a symmetric state stays symmetric. The plateau is where
// the flow takes the symmetric part of the start, and the escape rate is the top eigenvalue of the whole flow
// there.
#include <algorithm>
#include <cmath>

#include "models/online/matching.hpp"
#include "models/online/theory/flow.hpp"
#include "models/online/theory/scope.hpp"
#include "models/online/theory/theory.hpp"
#include "models/online/theory/trajectory.hpp"
#include "numerics/equilibrium.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

/// A run has left the plateau when its specialisation reaches this.
constexpr double escaped_specialisation = 0.5;

/// The start, averaged over all permutations of its units.
Setup with_symmetric_start(Setup setup) {
  const std::size_t K = setup.K;
  const Symmetry own = symmetry_of_start(setup);
  const Symmetry wanted = symmetry_of_plateau(setup, 0);
  const Fields fields = joint_fields(setup, setup.start);
  struct Mean {
    double first = not_a_number;  ///< Equal values keep all their bits.
    double excess = 0;
    double count = 0;

    void add(double value, double times) {
      if (count == 0) first = value;
      excess += times * (value - first);
      count += times;
    }
    double value() const { return first + excess / count; }
  };
  std::map<Symmetry::Pair, Mean> overlaps;
  Mean w;
  Mean bias;
  for (std::size_t i = 0; i < K; ++i) {
    w.add(setup.start.w[i], own.count({i}, 0));
    bias.add(setup.start.bias[i], own.count({i}, 0));
    for (std::size_t a = 0; a < K + setup.M; ++a)
      overlaps[wanted.first_entry(i, a)].add(fields.covariance(i, a), own.count({i, a}, 0));
  }
  for (std::size_t i = 0; i < K; ++i) {
    for (std::size_t a = 0; a < K + setup.M; ++a)
      (a < K ? setup.start.Q(i, a) : setup.start.R(i, a - K)) = overlaps[wanted.first_entry(i, a)].value();
  }
  setup.start.w.assign(K, w.value());
  setup.start.bias.assign(K, bias.value());
  return setup;
}

/// The growth of R_11 − R_12 − R_21 + R_22, which is a mode by itself. Beside the collective modes of a wide
/// network, which are K² times as fast, it is lost in the differences of a whole Jacobian.
double specialising_growth(Flow& flow, const std::vector<double>& plateau, double step) {
  const auto growth = [&](double size) {
    std::vector<double> y = plateau;
    std::vector<double> slope(y.size());
    const auto for_each_overlap = [&](auto visit) {
      for (const std::size_t j : {0, 1, 2, 3})
        visit(flow.place_of({Flow::Entry::Kind::R, j / 2, j % 2}), j / 2 == j % 2 ? 1 : -1);
    };
    for_each_overlap([&](std::size_t place, int sign) { y[place] += sign * size; });
    if (!flow.derivative(0, y, slope)) return not_a_number;
    double sum = 0;
    for_each_overlap([&](std::size_t place, int sign) { sum += sign * slope[place]; });
    return sum / (4 * size);
  };
  return (4 * growth(step) - growth(2 * step)) / 3;
}

/// `setup` starts on the plateau. A coordinate names at most two units, so each eigenvalue has an eigenvector
/// that tells only two apart.
double escape_rate(const Setup& setup, StopToken stop) {
  // However little merged units part, their fast w move apart by a finite amount.
  const bool has_merged = setup.start.Q(0, 1) > (1 - 1e-7) * setup.start.Q(0, 0);
  const bool has_free_weights = setup.scaling < 1 && setup.trains_w() && setup.weight_decay_w == 0;
  if (has_merged && has_free_weights && !setup.activation->is_linear()) return not_a_number;
  Flow split(setup, symmetry_of_plateau(setup, 2), stop);
  const double time_unit = split.seek_rest(setup.eta);
  const std::optional<std::vector<double>> plateau = split.start();
  if (!plateau) return not_a_number;
  const double growth =
      setup.is_wide()
          ? specialising_growth(split, *plateau, 3e-3 * std::sqrt(setup.start.Q(0, 0) - setup.start.Q(0, 1)))
          : spectral_abscissa(jacobian_of(split.continued(), 0, *plateau));
  // Linear units have nothing to specialise for. Their zero modes show as the error of the differences.
  return setup.activation->is_linear() && std::abs(growth) < 1e-5 ? 0 : time_unit * growth;
}

void find_plateau(Setup setup, Values& theory, StopToken stop) {
  Flow flow(setup, symmetry_of_plateau(setup, 0), stop);
  flow.seek_rest(setup.eta);
  const std::optional<std::vector<double>> start = flow.start();
  Equilibrium equilibrium(flow, stop, flow.search_limits());
  const bool rests = start && equilibrium.find(*start) != Equilibrium::Outcome::none;
  const std::optional<Observation> seen = rests ? flow.observe(equilibrium.point()) : std::nullopt;
  if (equilibrium.is_spent()) return theory.note(notes::spent);
  if (!seen) return theory.note(flow.fast_failure() != nullptr ? flow.fast_failure() : notes::no_plateau);
  for (const notes::Note caveat : seen->caveats) theory.note(caveat);
  theory.of("eg")[0] = seen->eg;
  theory.of("R")[0] = seen->mean.R(0, 0);
  theory.of("Q")[0] = seen->mean.Q(0, 0);
  theory.of("C")[0] = seen->mean.Q(0, 1);

  const std::vector<double> first_biases = setup.start.bias;
  setup.start = seen->mean;
  if (std::isinf(setup.start.bias[0])) setup.start.bias = first_biases;
  theory.of("escape_rate")[0] = escape_rate(setup, stop);
  if (std::isnan(theory.of("escape_rate")[0])) theory.note(notes::no_escape_rate);
}

/// The direction of a unit that weight decay has all but erased is the solver's noise.
OrderParameters without_vanished_units(const Setup& setup, OrderParameters state) {
  for (std::size_t i = 0; i < setup.K; ++i) {
    if (state.Q(i, i) < 1e-8 * std::min(1.0, setup.start.Q(i, i))) std::ranges::fill(state.R.view()[i], 0);
  }
  return state;
}

double escape_time(const Setup& setup, Values& theory, StopToken stop) {
  const auto missing = [&](notes::Note reason) {
    theory.note(reason == notes::runaway ? notes::diverges_first : reason);
    return reason == notes::runaway ? infinity : not_a_number;
  };
  if (setup.random_start && std::isnan(setup.N)) return missing(notes::escape_needs_size);
  Flow flow(setup, symmetry_of_curve(setup), stop);
  flow.expect_curve();
  const std::optional<std::vector<double>> start = flow.start();
  if (!start) return missing(flow.fast_failure());
  Trajectory trajectory(flow, *start);
  std::optional<Observation> seen;
  const auto has_escaped = [&](double alpha) {
    seen = trajectory.at(alpha);
    return !seen ||
           specialisation(setup, without_vanished_units(setup, seen->mean)) >= escaped_specialisation;
  };
  double before = 0;
  while (!has_escaped(std::min(trajectory.time(), setup.alpha_max))) {
    before = trajectory.time();
    if (before >= setup.alpha_max) return infinity;
    if (seen->eg > 1e12) return missing(notes::runaway);
    if (!trajectory.step(setup.alpha_max)) return missing(trajectory.why_ended());
  }
  double after = std::min(trajectory.time(), setup.alpha_max);
  while (seen && after - before > flow.options().tolerance * after) {
    const double middle = (before + after) / 2;
    (has_escaped(middle) ? after : before) = middle;
  }
  if (!seen) return missing(trajectory.why_ended());
  for (const notes::Note caveat : seen->caveats) theory.note(caveat);
  return after;
}

}  // namespace

void plateau_theory(const Setup& given, Values& theory, StopToken stop) {
  const Setup setup = for_fixed_points(given);
  if (lengthens_with_any_error(setup) && (!setup.activation->is_linear() || setup.noise > 0)) {
    theory.note(notes::drifting_plateau);
  } else {
    find_plateau(with_symmetric_start(setup), theory, stop);
  }
  theory.of("escape_time")[0] = escape_time(setup, theory, stop);
}

}  // namespace etasweep::online
