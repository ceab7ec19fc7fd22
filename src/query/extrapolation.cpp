#include "query/extrapolation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "core/error.hpp"

namespace etasweep::query {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// `vector` less its projection on `direction`.
Vector reject(Vector vector, const Vector& direction) {
  const double share = dot(vector, direction) / dot(direction, direction);
  for (std::size_t i = 0; i < vector.size(); ++i) vector[i] -= share * direction[i];
  return vector;
}

/// A least-squares coefficient is that of its column alone, once the other columns are projected out of it
/// (Frisch and Waugh). The rows are already divided by their errors.
Limit coefficient(const Vector& isolated_column, const Vector& values) {
  const double norm = dot(isolated_column, isolated_column);
  return {.value = dot(isolated_column, values) / norm, .error = 1 / std::sqrt(norm)};
}

}  // namespace

Powers powers_of(std::string_view finite_size, double scaling, bool random_start) {
  if (finite_size == "spectral_edge") return {.leading = 2.0 / 3, .next = 1};
  if (finite_size != "time_scale") return {};
  std::set<double> powers = {1, 2};
  if (scaling > 0 && scaling < 1) powers.insert({scaling, 1 - scaling});
  if (random_start)
    powers.insert(0.5);  // The size of the first overlaps, which differ between runs and theory.
  return {.leading = *powers.begin(), .next = *std::next(powers.begin())};
}

Limit extrapolate(std::span<const Sample> samples, Powers powers) {
  require(samples.size() >= 2, "an extrapolation has two sizes or more");
  Vector values;
  Vector constant;
  Vector leading;
  Vector next;
  for (const Sample& sample : samples) {
    values.push_back(sample.value / sample.error);
    constant.push_back(1 / sample.error);
    leading.push_back(std::pow(sample.size, -powers.leading) / sample.error);
    next.push_back(std::pow(sample.size, -powers.next) / sample.error);
  }
  const Vector isolated = reject(constant, leading);
  const Limit simple = coefficient(isolated, values);
  if (samples.size() == 2) {
    const double slope = coefficient(reject(leading, constant), values).value;
    return {simple.value, std::hypot(simple.error, slope * coefficient(isolated, next).value)};
  }
  const Limit full = coefficient(reject(isolated, reject(next, leading)), values);
  const double shift = full.value - simple.value;
  const double shift_variance = full.error * full.error - simple.error * simple.error;
  return {shift * shift > 4 * shift_variance ? full.value : simple.value, std::hypot(full.error, shift)};
}

}  // namespace etasweep::query
