// The symmetric plateau of a committee (Saad and Solla). The flow commutes with permutations of the student's
// units, and of the teacher's if those are alike, so a symmetric state stays symmetric. The plateau is where
// the flow takes the symmetric part of the start, and the escape rate is the top eigenvalue of the whole flow
// there.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "models/online/check.hpp"
#include "models/online/theory/flow.hpp"
#include "models/online/theory/theory.hpp"
#include "numerics/equilibrium.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

/// A run has left the plateau when its specialisation reaches this.
constexpr double escaped_specialisation = 0.5;

bool teacher_units_are_alike(const Setup& setup) {
  for (std::size_t n = 0; n < setup.M; ++n) {
    if (setup.v[n] != setup.v[0] || setup.phi[n] != setup.phi[0] || setup.T(n, n) != setup.T(0, 0))
      return false;
    for (std::size_t m = 0; m < n; ++m) {
      if (setup.T(n, m) != setup.T(1, 0)) return false;
    }
  }
  return true;
}

/// The flow on the states that permutations of all but the first `distinct` units leave alone. It has one
/// coordinate for each orbit of the whole flow's coordinates.
class SymmetricFlow final : public OdeSystem {
 public:
  SymmetricFlow(const Setup& setup, Flow& flow, std::size_t distinct)
      : flow_(flow),
        rate_(setup.scaling == 1 ? std::max({setup.eta, setup.eta_w, setup.eta_bias}) : setup.eta),
        whole_slope_(flow.coordinates().size()) {
    const std::size_t distinct_teachers = teacher_units_are_alike(setup) ? distinct : setup.M;
    std::map<std::array<std::size_t, 4>, std::size_t> orbits;
    for (const auto& [kind, unit, other] : flow.coordinates()) {
      const std::array label = {static_cast<std::size_t>(kind), std::min(unit, distinct),
                                std::min(other, kind == Coordinate::Kind::R ? distinct_teachers : distinct),
                                static_cast<std::size_t>(kind == Coordinate::Kind::Q && unit == other)};
      orbit_.push_back(orbits.try_emplace(label, orbits.size()).first->second);
    }
    orbit_size_.resize(orbits.size());
    for (const std::size_t orbit : orbit_) ++orbit_size_[orbit];
  }

  /// The flow's time is α times this.
  double rate() const { return rate_; }

  std::vector<double> reduce(std::span<const double> whole) const {
    std::vector<double> means(orbit_size_.size());
    for (std::size_t j = 0; j < whole.size(); ++j) means[orbit_[j]] += whole[j];
    for (std::size_t orbit = 0; orbit < means.size(); ++orbit) means[orbit] /= orbit_size_[orbit];
    return means;
  }

  std::vector<double> expand(std::span<const double> y) const {
    std::vector<double> whole(orbit_.size());
    for (std::size_t j = 0; j < whole.size(); ++j) whole[j] = y[orbit_[j]];
    return whole;
  }

  bool derivative(double /*t*/, std::span<const double> y, std::span<double> slope) override {
    if (!flow_.derivative(0, expand(y), whole_slope_)) return false;
    const std::vector<double> means = reduce(whole_slope_);
    for (std::size_t j = 0; j < means.size(); ++j) slope[j] = means[j] / rate_;
    // Fast variables may break the symmetry by themselves.
    for (std::size_t j = 0; j < orbit_.size(); ++j) {
      if (std::abs(whole_slope_[j] - means[orbit_[j]]) > 1e-4 * (rate_ + std::abs(whole_slope_[j])))
        return false;
    }
    return true;
  }

  bool accept() override { return flow_.accept(); }

 private:
  Flow& flow_;
  double rate_;
  std::vector<std::size_t> orbit_;
  std::vector<double> orbit_size_;
  std::vector<double> whole_slope_;
};

/// The start, averaged over all permutations of its units.
Setup with_symmetric_start(Setup setup, StopToken stop) {
  const double scaling = std::exchange(setup.scaling, 1);  // Makes coordinates of the fast variables too.
  Flow flow(setup, stop);
  const SymmetricFlow symmetric(setup, flow, 0);
  setup.start = flow.order_parameters(symmetric.expand(symmetric.reduce(flow.coordinates_of(setup.start))));
  setup.scaling = scaling;
  return setup;
}

void find_plateau(const Setup& setup, Values& theory, StopToken stop) {
  Flow flow(setup, stop);
  const std::optional<std::vector<double>> start = flow.start();
  if (!start) return;
  SymmetricFlow symmetric(setup, flow, 0);
  Equilibrium equilibrium(symmetric, stop);
  if (equilibrium.find(symmetric.reduce(*start)) == Equilibrium::Outcome::none) return;
  const std::vector<double> plateau = symmetric.expand(equilibrium.point());
  const std::optional<Observation> seen = flow.observe(plateau);
  if (!seen) return;
  theory.of("eg")[0] = seen->eg;

  // A coordinate names at most two units, so each eigenvalue has an eigenvector that tells only two apart.
  SymmetricFlow split(setup, flow, 2);
  const double growth = spectral_abscissa(jacobian_of(split, 0, split.reduce(plateau)));
  // Linear units have nothing to specialise for. Their zero modes show as the error of the differences.
  const bool is_zero_mode = setup.activation == Activation::linear && std::abs(growth) < 1e-5;
  theory.of("escape_rate")[0] = is_zero_mode ? 0 : split.rate() * growth;
}

double escape_time(const Setup& setup, Specialisation specialisation, StopToken stop) {
  Flow flow(setup, stop);
  flow.preserve_symmetry();
  std::optional<std::vector<double>> y = flow.start();
  if (!y) return not_a_number;
  OdeSolver solver(flow, *y, flow.options());
  bool defined = true;
  const auto has_escaped = [&](double alpha) {
    const std::optional<Observation> seen = solver.solve_at(alpha, *y) ? flow.observe(*y) : std::nullopt;
    defined = defined && seen.has_value();
    return !seen || specialisation(setup, seen->mean) >= escaped_specialisation;
  };
  double before = 0;
  while (!has_escaped(std::min(solver.time(), setup.alpha_max))) {
    before = solver.time();
    if (before >= setup.alpha_max) return infinity;
    if (!solver.step()) return not_a_number;
  }
  double after = std::min(solver.time(), setup.alpha_max);
  while (after - before > 1e-12 * after) {
    const double middle = (before + after) / 2;
    (has_escaped(middle) ? after : before) = middle;
  }
  return defined ? after : not_a_number;
}

}  // namespace

void plateau_theory(const Setup& setup, Specialisation specialisation, Values& theory, StopToken stop) {
  if (!plateau_drifts(setup)) find_plateau(with_symmetric_start(setup, stop), theory, stop);
  if (setup.random_start && std::isnan(setup.N)) return;
  theory.of("escape_time")[0] = escape_time(setup, specialisation, stop);
}

}  // namespace etasweep::online
