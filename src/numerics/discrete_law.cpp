#include "numerics/discrete_law.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace etasweep {
namespace {

/// Of the monic orthogonal polynomials: p_{n+1} = (x − a_n) p_n − b_n p_{n−1}.
struct Recurrence {
  std::size_t size = 0;
  std::array<double, DiscreteLaw::most_points> a{};
  std::array<double, DiscreteLaw::most_points> b{};
};

// Stieltjes's procedure.
Recurrence recurrence_of(std::span<const double> x, std::span<const double> weights, std::size_t size) {
  thread_local std::vector<double> last;
  thread_local std::vector<double> earlier;
  last.assign(x.size(), 1);
  earlier.assign(x.size(), 0);
  Recurrence r;
  for (double earlier_norm = 0; r.size < size; ++r.size) {
    double norm = 0;
    double moment = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double square = weights[j] * last[j] * last[j];
      norm += square;
      moment += square * x[j];
    }
    if (!(norm > 1e-10 * earlier_norm)) break;
    const double a = r.a[r.size] = moment / norm;
    const double b = r.b[r.size] = r.size == 0 ? 0 : norm / earlier_norm;
    for (std::size_t j = 0; j < x.size(); ++j) earlier[j] = (x[j] - a) * last[j] - b * earlier[j];
    last.swap(earlier);
    earlier_norm = norm;
  }
  return r;
}

/// The largest root below those that `law` has, by Laguerre's method with those divided out.
double next_root(const Recurrence& r, const DiscreteLaw& law, std::size_t found, double x) {
  const auto degree = static_cast<double>(r.size - found);
  for (int iteration = 0; iteration < 50; ++iteration) {
    std::array<double, 3> last = {1, 0, 0};  // p and its derivatives.
    std::array<double, 3> earlier{};
    for (std::size_t n = 0; n < r.size; ++n) {
      const double d = x - r.a[n];
      earlier = {d * last[0] - r.b[n] * earlier[0], last[0] + d * last[1] - r.b[n] * earlier[1],
                 2 * last[1] + d * last[2] - r.b[n] * earlier[2]};
      last.swap(earlier);
    }
    if (last[0] == 0) break;
    double first = last[1] / last[0];
    double second = first * first - last[2] / last[0];
    for (std::size_t j = 0; j < found; ++j) {
      const double inverse = 1 / (x - law.points[j]);
      first -= inverse;
      second -= inverse * inverse;
    }
    const double spread = std::sqrt(std::max((degree - 1) * (degree * second - first * first), 0.0));
    const double step = degree / (first + std::copysign(spread, first));
    x -= step;
    if (!(std::abs(step) > 1e-7)) break;
  }
  return x;
}

}  // namespace

DiscreteLaw standardised_gauss_rule(std::span<double> values, std::span<const double> weights,
                                    std::size_t size) {
  const double mass = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double mean = std::inner_product(values.begin(), values.end(), weights.begin(), 0.0) / mass;
  double variance = 0;
  for (std::size_t j = 0; j < values.size(); ++j) {
    values[j] -= mean;
    variance += weights[j] * values[j] * values[j];
  }
  DiscreteLaw law;
  if (!(variance > 1e-28 * mass * mean * mean)) return law;
  const double scale = std::sqrt(mass / variance);
  for (double& value : values) value *= scale;

  const Recurrence r = recurrence_of(values, weights, size);
  law.size = r.size;
  double start = *std::ranges::max_element(values) + 1e-2;
  for (std::size_t j = 0; j < r.size; ++j) {
    const double x = law.points[j] = next_root(r, law, j, start);
    start = x - 1e-3;
    double sum = 0;  // Christoffel's: the squares of the orthonormal polynomials.
    double norm = 1;
    double last = 1;
    double earlier = 0;
    for (std::size_t n = 0; n < r.size; ++n) {
      if (n > 0) norm *= r.b[n];
      sum += last * last / norm;
      earlier = (x - r.a[n]) * last - r.b[n] * earlier;
      std::swap(last, earlier);
    }
    law.weights[j] = 1 / sum;
  }
  return law;
}

}  // namespace etasweep
