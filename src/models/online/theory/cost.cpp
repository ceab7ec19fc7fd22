#include "models/online/theory/cost.hpp"

#include <algorithm>

#include "models/online/theory/flow.hpp"
#include "models/online/theory/scope.hpp"
#include "models/online/theory/theory.hpp"

namespace etasweep::online {

double seconds_per_derivative(const Setup& setup, const Symmetry& symmetry) {
  double units = 0;  // As good as distinct, like the next.
  double fields = 0;
  for (const Symmetry::Class& each : symmetry.classes()) {
    const auto members = static_cast<double>(each.members.size());
    if (each.members[0][0] < setup.K) units += std::min(members, 1.6);
    fields += std::min(members, 3.0) * static_cast<double>(each.members[0].size());
  }
  const double pairs = units * (units + 1) / 2;
  const double averages = pairs * fields * (fields + 1) / 2;
  const bool biased = setup.trains_bias() || setup.phi.front() != 0 || setup.start.bias.front() != 0;
  const bool sigmoid = setup.activation->is_sigmoid() && setup.teacher_activation->is_sigmoid();
  const double terms = setup.teacher_activation->is_mixture() ? 20 : 1;
  const Activation& g = *setup.activation->function;
  const double nodes = g.is_polynomial && setup.teacher_activation->function->is_polynomial ? 0.03
                       : g.kinks.empty()                                                    ? 1
                                                                                            : 4;
  const double integrated = (1e-5 * units + 3e-5 * (pairs - units)) * fields * nodes;
  const double closed =
      setup.activation->is_linear()
          ? 3e-7 * units * fields
          : averages * terms * (sigmoid ? (biased ? 1.2e-7 : 4e-9) : (biased ? 6e-6 : 1e-6));
  const double slow = uses_quadrature(setup) ? integrated : 2e-7 + closed;
  if (!setup.has_fast_variables()) return slow;
  if (setup.scaling > 0) return slow + 1e-5 * units;
  if (setup.trains_bias() && takes_exact_closure(setup))
    return setup.K == 1 && !setup.trains_w() ? 4e-4 : 2e-2;
  if (!setup.trains_w()) return 8 * slow + 1e-5;
  if (setup.trains_bias()) return 4e-4 * averages;
  const double gaussian = 2 * slow + (uses_quadrature(setup) ? 0 : averages * (biased ? 1e-5 : 4e-6));
  if (!takes_exact_closure(setup)) return gaussian;
  const auto moments = static_cast<double>(monomial_count(setup.K + 1, 4));
  return gaussian + (setup.K + setup.M == 2 ? 2e-5 : 1e-3) + moments * moments * (4e-8 + 2e-11 * moments);
}

double theory_seconds(const Setup& setup, std::string_view measure, std::span<const double> times) {
  if (!theory_obstacle(setup, measure).empty()) return 1e-5;
  if (measure == "curve" || measure == "plateau") {
    // Steps are about 1/eta long, until the curve has settled. The exact law of biases has a loose tolerance.
    const double least = setup.trains_bias() && takes_exact_closure(setup) ? 8 : 40;
    const double steps = times.empty() ? 150 : std::min(least + setup.eta * times.back() * least / 40, 500.0);
    return (12 * steps + static_cast<double>(times.size())) *
           seconds_per_derivative(setup, symmetry_of_curve(setup));
  }
  if (!has_known_fixed_point(setup))
    return 5000 * seconds_per_derivative(for_fixed_points(setup), Symmetry(setup.K + setup.M));
  if (setup.whole_K > most_linearised_units(setup) ||
      (measure == "critical" && setup.K > 4 && has_independent_units(setup)))
    return 3e-4;
  const auto modes = static_cast<double>(setup.K * setup.K);
  return (3e-6 + 1e-7 * modes * modes + 2e-10 * modes * modes * modes) * (measure == "critical" ? 4 : 1);
}

}  // namespace etasweep::online
