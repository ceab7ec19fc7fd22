#include "numerics/norms.hpp"

#include <algorithm>
#include <cmath>

namespace etasweep {

double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

double relative_distance(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> distances(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) distances[i] = (a[i] - b[i]) / (1 + std::abs(b[i]));
  return largest_magnitude(distances);
}

}  // namespace etasweep
