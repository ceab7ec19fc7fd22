#include "query/size_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <vector>

namespace etasweep::query {
namespace {

constexpr double least_exponent = 0.1;
constexpr double most_exponent = 4;

// Gram and Schmidt, from the last power down to the constant, whose coefficient and error are then those of
// what remains of its column.
SizeFit least_squares(std::span<const Sample> samples, std::vector<double> exponents) {
  exponents.insert(exponents.begin(), 0);
  const std::size_t terms = exponents.size();
  std::vector<std::vector<double>> columns(terms + 1);
  for (const Sample& sample : samples) {
    for (std::size_t k = 0; k < terms; ++k)
      columns[k].push_back(std::pow(sample.size, -exponents[k]) / sample.error);
    columns[terms].push_back((sample.value - samples.back().value) / sample.error);
  }
  const auto inner = [&](std::size_t a, std::size_t b) {
    return std::inner_product(columns[a].begin(), columns[a].end(), columns[b].begin(), 0.0);
  };
  std::vector<std::vector<double>> shares(terms, std::vector<double>(terms + 1));
  for (std::size_t k = terms; k-- > 0;) {
    for (std::size_t other = 0; other <= terms; ++other) {
      if (other >= k && other < terms) continue;
      shares[k][other] = inner(k, other) / inner(k, k);
      for (std::size_t i = 0; i < samples.size(); ++i) columns[other][i] -= shares[k][other] * columns[k][i];
    }
  }
  std::vector<double> coefficients(3);
  for (std::size_t k = 0; k < terms; ++k) {
    coefficients[k] = shares[k][terms];
    for (std::size_t j = 0; j < k; ++j) coefficients[k] -= shares[k][j] * coefficients[j];
  }
  const int freedom = static_cast<int>(samples.size() - terms);
  return {.limit = samples.back().value + coefficients[0],
          .error = 1 / std::sqrt(inner(0, 0)),
          .exponent = exponents[1],
          .slope = coefficients[1],
          .next_exponent = terms > 2 ? exponents[2] : not_a_number,
          .next_slope = coefficients[2],
          .chi2 = freedom > 0 ? inner(terms, terms) : 0,
          .freedom = freedom};
}

// On a grid, and then on finer ones around its best point.
template <class Cost>
double best_exponent(double low, double high, Cost cost) {
  constexpr int steps = 24;
  double best = low;
  for (int round = 0; round < 8; ++round) {
    const double step = (high - low) / steps;
    double least = infinity;
    for (int i = 0; i <= steps; ++i) {
      const double value = cost(low + i * step);
      if (value < least) std::tie(least, best) = std::pair(value, low + i * step);
    }
    std::tie(low, high) = std::pair(std::max(low, best - step), std::min(high, best + step));
  }
  return best;
}

}  // namespace

bool SizeFit::is_poor() const {
  // With no freedom left, there is a misfit only where no exponent within the bounds will do.
  const double n = std::max(freedom, 1);
  const double spread = 2 / (9 * n);  // Wilson and Hilferty.
  return (std::cbrt(chi2 / n) - 1 + spread) / std::sqrt(spread) > 2.33;
}

SizeFit fit_power(std::span<const Sample> samples, double exponent) {
  return least_squares(samples, {exponent});
}

SizeFit fit_powers(std::span<const Sample> samples, Powers powers) {
  if (samples.size() > 3) return least_squares(samples, {powers.leading, powers.next});
  SizeFit fit = fit_power(samples, powers.leading);
  const Limit limit = extrapolate(samples, powers);
  if (samples.size() == 3 && std::abs(limit.value - fit.limit) > 1e-3 * fit.error)
    fit = least_squares(samples, {powers.leading, powers.next});
  fit.error = limit.error;
  return fit;
}

// The limits whose χ² is within 4 of the least make up a 95% interval. It is lopsided, as a small exponent
// carries the limit far; the error is a quarter of its width, but no less than 0.4 of its longer side.
SizeFit fit_any_power(std::span<const Sample> samples) {
  const auto chi2_at = [&](double exponent) { return fit_power(samples, exponent).chi2; };
  SizeFit fit =
      fit_power(samples, samples.size() == 2 ? 1 : best_exponent(least_exponent, most_exponent, chi2_at));
  const double allowed = fit.chi2 + 4;
  const auto last_allowed = [&](double bound) {
    if (chi2_at(bound) <= allowed) return bound;
    double inside = fit.exponent;
    for (int i = 0; i < 50; ++i) {
      const double middle = (inside + bound) / 2;
      (chi2_at(middle) <= allowed ? inside : bound) = middle;
    }
    return inside;
  };
  const double low = last_allowed(least_exponent);
  const double high = last_allowed(most_exponent);
  const auto reach = [&](double side) {
    const auto shortfall = [&](double exponent) {
      const SizeFit other = fit_power(samples, exponent);
      return -side * (other.limit - fit.limit) - other.error * std::sqrt(std::max(allowed - other.chi2, 0.0));
    };
    return -shortfall(best_exponent(low, high, shortfall));
  };
  const double below = reach(-1);
  const double above = reach(1);
  fit.error = std::max((below + above) / 4, 0.4 * std::max(below, above));
  fit.exponent_is_unsettled = low == least_exponent || high == most_exponent;
  fit.freedom = std::max(fit.freedom - 1, 0);
  return fit;
}

}  // namespace etasweep::query
