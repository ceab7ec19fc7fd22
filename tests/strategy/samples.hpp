// The moments of ensembles, drawn from their laws without drawing the runs.
#pragma once

#include <functional>
#include <random>

#include "strategy/goal.hpp"

namespace etasweep::strategy {

/// The reading of so many runs at a distance from the answer.
using Column = std::function<Reading(double distance, std::uint32_t runs, std::mt19937_64& random)>;
using Curve = std::function<double(double)>;

inline Column bernoulli(const Curve& probability) {
  return [=](double distance, std::uint32_t runs, std::mt19937_64& random) {
    const double n = runs;
    const double mean = std::binomial_distribution<std::uint32_t>(runs, probability(distance))(random) / n;
    return Reading{.mean = mean, .squares = n * mean * (1 - mean), .count = n, .runs = runs};
  };
}

inline Column gaussian(const Curve& mean, double spread) {
  return [=](double distance, std::uint32_t runs, std::mt19937_64& random) {
    const double n = runs;
    return Reading{.mean = mean(distance) + spread / std::sqrt(n) * std::normal_distribution<>()(random),
                   .squares = n > 1 ? spread * spread * std::chi_squared_distribution<>(n - 1)(random) : 0,
                   .count = n,
                   .runs = runs};
  };
}

inline Column theory(const Curve& value) {
  return [=](double distance, std::uint32_t, std::mt19937_64&) { return Reading{.mean = value(distance)}; };
}

}  // namespace etasweep::strategy
