#include "models/online/generalisation.hpp"

#include <algorithm>
#include <cmath>

namespace etasweep::online {

double generalisation_error(const Setup& setup, const OrderParameters& state) {
  const Fields fields = joint_fields(setup, state);
  const auto finite = [](std::span<const double> values) {
    return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
  };
  if (!finite(fields.mean) || !finite(fields.covariance.values())) return not_a_number;

  // τ − σ = Σ u_a g_a(z_a) over all fields, with u = (−w, v).
  const auto u = [&](std::size_t a) { return a < setup.K ? -state.w[a] : setup.v[a - setup.K]; };
  double eg = 0;
  for (std::size_t a = 0; a < fields.mean.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const double correlation = activation_correlation(fields, setup.form(a), a, setup.form(b), b);
      eg += (a == b ? 0.5 : 1) * u(a) * u(b) * correlation;
    }
  }
  return eg < 0 && std::isfinite(eg) ? 0 : std::abs(eg);
}

}  // namespace etasweep::online
