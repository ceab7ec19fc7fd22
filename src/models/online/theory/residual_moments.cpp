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

  double operator()(std::vector<std::size_t> chosen, unsigned residuals) {
    if (residuals == 0) return product(std::move(chosen));
    double sum = 0;
    chosen.push_back(0);
    for (std::size_t a = 0; a < fields_.mean.size(); ++a) {
      chosen.back() = a;
      sum += (a < setup_.K ? -state_.w[a] : setup_.v[a - setup_.K]) * (*this)(chosen, residuals - 1);
    }
    return sum;
  }

 private:
  double product(std::vector<std::size_t> chosen) {
    std::sort(chosen.begin(), chosen.end());
    const auto [entry, is_new] = known_.try_emplace(chosen);
    if (!is_new) return entry->second;
    stop_.poll();
    std::vector<Applied> factors;
    factors.reserve(chosen.size());
    for (const std::size_t a : chosen) factors.push_back({&setup_.form(a).value, a});
    return entry->second = average(fields_, factors);
  }

  const Setup& setup_;
  const OrderParameters& state_;
  Fields fields_;
  StopToken stop_;
  std::map<std::vector<std::size_t>, double> known_;
};

/// The monomials of a degree in which r has at most half of it.
std::vector<Monomial> wanted_monomials(std::size_t K, unsigned degree) {
  std::vector<Monomial> wanted = monomials(K + 1, degree);
  std::erase_if(wanted, [&](Monomial monomial) { return exponent_of(monomial, K) > degree / 2; });
  return wanted;
}

}  // namespace

std::vector<Monomial> monomials(std::size_t variables, unsigned degree) {
  if (variables == 1) return {degree * variable(0)};
  std::vector<Monomial> all;
  for (unsigned power = 0; power <= degree; ++power) {
    for (const Monomial rest : monomials(variables - 1, degree - power)) {
      all.push_back(rest + power * variable(variables - 1));
    }
  }
  return all;
}

std::vector<std::size_t> variables_of(Monomial monomial) {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; monomial != 0; ++index, monomial >>= 4) {
    indices.insert(indices.end(), exponent_of(monomial, 0), index);
  }
  return indices;
}

std::map<Monomial, double> residual_moments(const Setup& setup, const OrderParameters& state, unsigned degree,
                                            StopToken stop) {
  const std::size_t K = setup.K;
  const unsigned closed_degree = setup.form(0).is_mixture() || setup.form(K).is_mixture() ? 2 : 4;
  ClosedMoments closed(setup, state, stop);
  std::map<Monomial, double> moments{{0, 1}};
  std::vector<Monomial> integrated;
  for (unsigned even = 2; even <= degree; even += 2) {
    for (const Monomial monomial : wanted_monomials(K, even)) {
      if (even > closed_degree) {
        integrated.push_back(monomial);
        continue;
      }
      const unsigned residuals = exponent_of(monomial, K);
      const std::vector<std::size_t> units = variables_of(monomial - residuals * variable(K));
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
