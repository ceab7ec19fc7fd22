#include "models/online/theory/residual_moments.hpp"

#include <algorithm>

#include "models/online/theory/field_quadrature.hpp"

namespace etasweep::online {
namespace {

/// Expands the powers of the noiseless r = Σ u_a g_a into closed averages of activations.
class ClosedMoments {
 public:
  ClosedMoments(const Setup& setup, const OrderParameters& state, StopToken stop)
      : setup_(setup), state_(state), fields_(joint_fields(setup, state)), stop_(stop) {}

  /// The mean of r^residuals times `chosen`, whose variables are the activations of all K + M fields.
  double operator()(Monomial chosen, unsigned residuals) {
    if (residuals == 0) return product(chosen);
    double sum = 0;
    for (std::size_t a = 0; a < fields_.mean.size(); ++a) {
      const double weight = a < setup_.K ? -state_.w[a] : setup_.v[a - setup_.K];
      sum += weight * (*this)(chosen * Monomial::variable(a), residuals - 1);
    }
    return sum;
  }

 private:
  double product(Monomial chosen) {
    const auto [entry, is_new] = known_.try_emplace(chosen);
    if (!is_new) return entry->second;
    stop_.poll();
    std::vector<Applied> factors;
    factors.reserve(chosen.degree());
    for (unsigned j = 0; j < chosen.degree(); ++j)
      factors.push_back({&setup_.form(chosen[j]).value, chosen[j]});
    return entry->second = average(fields_, factors);
  }

  const Setup& setup_;
  const OrderParameters& state_;
  Fields fields_;
  StopToken stop_;
  std::map<Monomial, double> known_;
};

/// The monomials of a degree in which r has at most half of it.
std::vector<Monomial> wanted_monomials(std::size_t K, unsigned degree) {
  std::vector<Monomial> wanted = monomials(K + 1, degree);
  std::erase_if(wanted, [&](Monomial monomial) { return monomial.exponent(K) > degree / 2; });
  return wanted;
}

}  // namespace

std::map<Monomial, double> residual_moments(const Setup& setup, const OrderParameters& state, unsigned degree,
                                            StopToken stop) {
  const std::size_t K = setup.K;
  const unsigned closed_degree = setup.form(0).is_mixture() || setup.form(K).is_mixture() ? 2 : 4;
  ClosedMoments closed(setup, state, stop);
  std::map<Monomial, double> moments{{Monomial(), 1}};
  std::vector<Monomial> integrated;
  for (unsigned even = 2; even <= degree; even += 2) {
    for (const Monomial monomial : wanted_monomials(K, even)) {
      if (even > closed_degree) {
        integrated.push_back(monomial);
        continue;
      }
      const unsigned residuals = monomial.exponent(K);
      Monomial units;
      for (unsigned j = 0; j < even - residuals; ++j) units = units * Monomial::variable(monomial[j]);
      moments[monomial] = closed(units, residuals);
      if (residuals == 2) moments[monomial] += setup.noise * setup.noise * closed(units, 0);
    }
  }
  if (integrated.empty()) return moments;
  const std::vector<double> values = field_quadrature(setup, state, integrated, stop);
  for (std::size_t j = 0; j < values.size(); ++j) moments[integrated[j]] = values[j];
  return moments;
}

}  // namespace etasweep::online
