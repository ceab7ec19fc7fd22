#include "numerics/polynomial_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace etasweep {
namespace {

/// From 1 to −1. The odd ones are the nodes, and the even ones the extremes between them.
const std::array<double, 2 * PolynomialFit::terms + 1> chebyshev_places = [] {
  std::array<double, 2 * PolynomialFit::terms + 1> places{};
  for (std::size_t j = 0; j < places.size(); ++j)
    places[j] = std::cos(std::numbers::pi * static_cast<double>(j) / (2 * PolynomialFit::terms));
  return places;
}();

}  // namespace

// Newton's divided differences, at the nodes as they were rounded.
PolynomialFit::PolynomialFit(const Function& function, double from, double to) : from_(from), to_(to) {
  const double middle = (from + to) / 2;
  const double radius = (to - from) / 2;
  std::array<long double, terms> nodes{};
  std::array<long double, terms> differences{};
  for (std::size_t j = 0; j < terms; ++j) {
    const double x = middle + radius * chebyshev_places[2 * j + 1];
    const double value = function(x);
    nodes[j] = (static_cast<long double>(x) - middle) / radius;
    differences[j] = value;
    size_ = std::max(size_, std::abs(value));
  }
  for (std::size_t order = 1; order < terms; ++order) {
    for (std::size_t j = terms - 1; j >= order; --j)
      differences[j] = (differences[j] - differences[j - 1]) / (nodes[j] - nodes[j - order]);
  }
  for (std::size_t j = terms; j-- > 0;) {
    for (std::size_t p = terms - 1; p > 0; --p) powers_[p] = powers_[p - 1] - nodes[j] * powers_[p];
    powers_[0] = differences[j] - nodes[j] * powers_[0];
  }
}

std::array<double, PolynomialFit::terms> PolynomialFit::about(double centre) const {
  const long double radius = (to_ - from_) / 2;
  const long double shift = (static_cast<long double>(centre) - (from_ + to_) / 2) / radius;
  std::array<long double, terms> shifted = powers_;
  std::array<double, terms> coefficients{};
  long double scale = 1;
  for (std::size_t p = 0; p < terms; ++p, scale /= radius) {
    for (std::size_t q = terms - 1; q > p; --q) shifted[q - 1] += shift * shifted[q];
    coefficients[p] = static_cast<double>(shifted[p] * scale);
  }
  return coefficients;
}

double PolynomialFit::miss_at(const Function& function, double x) const {
  const long double t = (static_cast<long double>(x) - (from_ + to_) / 2) / ((to_ - from_) / 2);
  long double fitted = 0;
  for (std::size_t p = terms; p-- > 0;) fitted = fitted * t + powers_[p];
  return static_cast<double>(std::abs(fitted - function(x)));
}

double PolynomialFit::error(const Function& function, double spacing) const {
  const auto steps = static_cast<std::size_t>(std::ceil((to_ - from_) / spacing));
  double largest = 0;
  for (std::size_t j = 1; j < steps; ++j) {
    const double miss =
        miss_at(function, std::lerp(from_, to_, static_cast<double>(j) / static_cast<double>(steps)));
    largest = std::max(largest, miss);
  }
  return largest;
}

double PolynomialFit::error(const Function& function) const {
  const double middle = (from_ + to_) / 2;
  const double radius = (to_ - from_) / 2;
  double largest = 0;
  for (std::size_t j = 0; j <= terms; ++j) {
    const double x = j == 0 ? to_ : j == terms ? from_ : middle + radius * chebyshev_places[2 * j];
    const double miss = miss_at(function, x);
    if (!std::isfinite(miss)) return std::numeric_limits<double>::quiet_NaN();
    largest = std::max(largest, miss);
  }
  return largest;
}

}  // namespace etasweep
