#include "models/activations/measures.hpp"

#include <algorithm>
#include <cmath>

#include "models/activations/normal_rule.hpp"
#include "numerics/polynomial_fit.hpp"

namespace etasweep {
namespace {

/// Places from near 0 to 31 at which functions are compared. None is a round number.
std::vector<double> probes() {
  std::vector<double> places(1000);
  for (std::size_t j = 0; j < places.size(); ++j) places[j] = 0.031 * (static_cast<double>(j) + 0.377);
  return places;
}

bool nearly_equal(double a, double b) { return std::abs(a - b) <= 1e-12 * (1 + std::abs(a)); }

double measured_core(const Activation& g) {
  double scale = 0;
  for (const double x : probes())
    scale = std::max({scale, std::abs(g.at(x / 8)[1]), std::abs(g.at(-x / 8)[1])});
  double core = 0;
  for (const double side : {-1, 1}) {
    const double far_slope = g.at(side * 31.9)[1];
    for (const double x : probes()) {
      if (std::abs(g.at(side * x)[1] - far_slope) > 2e-11 * scale) core = std::max(core, x + 0.5);
    }
  }
  for (const Kink& kink : g.kinks) core = std::max(core, std::abs(kink.x));
  return core > 31 ? infinity : core;
}

/// Whether `holds(x, 1.25 x)` on either side, from the end of the probes to 10⁶.
template <class Test>
bool holds_far_out(Test holds) {
  for (int j = 0; j < 47; ++j) {
    const double x = 31.9 * std::pow(1.25, j);
    if (!holds(x, 1.25 * x) || !holds(-1.25 * x, -x)) return false;
  }
  return true;
}

bool is_smooth_far_out(const Activation& g) {
  const PolynomialFit::Function value = [&](double x) { return g.at(x)[0]; };
  return holds_far_out([&](double from, double to) {
    const PolynomialFit fit(value, from, to);
    return fit.error(value) <= 1e-8 * (1 + fit.size());
  });
}

bool is_straight_far_out(const Activation& g) {
  return holds_far_out([&](double from, double to) {
    const double slope = (g.at(to)[0] - g.at(from)[0]) / (to - from);
    return !(std::abs(slope - g.at(std::copysign(31.9, from))[1]) > 1e-8 * (1 + std::abs(slope)));
  });
}

/// Where the curvature changes most quickly, or 0 if that is near.
double sharpest_place(const Activation& g) {
  if (g.growth >= 2) return 0;
  double place = 0;
  double sharpest = 0;
  for (const double x : probes()) {
    for (const double side : {-x, x}) {
      const double change = std::abs(g.at(side + 0.015)[2] - g.at(side - 0.015)[2]);
      if (change > 1.5 * sharpest) std::tie(place, sharpest) = std::pair(side, change);
    }
  }
  return std::abs(place) > 3 && sharpest > 1e-6 ? place : 0;
}

/// Whether the differences of the next order beyond its growth vanish, near 0 and further out.
bool is_polynomial(const Activation& g) {
  const auto order = static_cast<int>(g.growth) + 1;
  const auto vanishes = [&](double x) {
    double sum = 0;
    double size = 0;
    double binomial = 1;
    for (int j = 0; j <= order; ++j) {
      const double term = binomial * g.at(x + 0.71 * j)[0];
      sum += term;
      size += std::abs(term);
      binomial *= static_cast<double>(j - order) / (j + 1);
    }
    return std::abs(sum) <= 1e-12 * size;
  };
  return g.growth > 0 && g.kinks.empty() &&
         std::ranges::all_of(probes(), [&](double x) { return vanishes(x - 7) && vanishes(-x); });
}

/// The least bandwidth at which the rule gives the averages of g′² and g′² g² as the finest one does.
double measured_bandwidth(Activation g, double centre) {
  const auto averages = [&](double bandwidth) {
    g.bandwidth = bandwidth;
    std::vector<double> sums;
    for (const double mean : {centre, centre + 0.11, centre + 0.23}) {
      NormalRule rule;
      // Panels would take over for a steep function, and need less than the even rule of a shorter unit does.
      if (g.kinks.empty())
        rule.fit_evenly(std::hypot(normal_radius(g) + 0.5, 1.5 * bandwidth), normal_radius(g));
      else
        rule.fit({{{&g, mean, 1.5}}});
      sums.resize(sums.size() + 2);
      for (std::size_t j = 0; j < rule.size(); ++j) {
        const auto [value, slope, curvature] = g.at(mean + 1.5 * rule.nodes[j]);
        sums.end()[-2] += rule.weights[j] * slope * slope;
        sums.end()[-1] += rule.weights[j] * slope * slope * value * value;
      }
    }
    return sums;
  };
  constexpr double finest = 1000;
  const std::vector<double> exact = averages(finest);
  const auto agree = [](double a, double b) { return std::abs(a - b) <= 2e-9 * std::abs(b); };
  double bandwidth = 2;
  // A rule can fall between two lines of a periodic function's spectrum, so some finer ones must agree too.
  for (double finer = bandwidth; finer < std::min(1.6 * bandwidth, finest);) {
    const bool agrees = std::ranges::equal(averages(finer), exact, agree);
    finer *= 1.07;
    if (!agrees) bandwidth = finer;
  }
  return bandwidth;
}

}  // namespace

Activation with_measures(Activation g) {
  g.is_odd = std::ranges::all_of(probes(), [&](double x) { return nearly_equal(g.at(x)[0], -g.at(-x)[0]); });
  const auto largest_up_to = [&](double end) {
    double largest = 1e-300;
    for (int j = -32; j <= 32; ++j) largest = std::max(largest, std::abs(g.at(end * j / 32)[0]));
    return largest;
  };
  g.growth = std::clamp(std::round(std::log2(largest_up_to(30) / largest_up_to(15))), 0.0, 8.0);
  g.is_polynomial = is_polynomial(g);
  g.core = measured_core(g);
  g.bends_far_out = std::isfinite(g.core) && !is_straight_far_out(g);
  if (g.bends_far_out) g.core = infinity;
  g.has_slow_tails = std::isinf(g.core) && !g.is_polynomial && is_smooth_far_out(g);
  g.bandwidth = measured_bandwidth(g, 0);
  if (const double place = sharpest_place(g); place != 0)
    g.bandwidth = std::max(g.bandwidth, measured_bandwidth(g, place));
  return g;
}

bool are_the_same(const Activation& g, const Activation& h) {
  const auto agree = [&](double x) { return nearly_equal(g.at(x)[0], h.at(x)[0]); };
  return g.kinks.size() == h.kinks.size() && std::ranges::all_of(probes(), [&](double x) {
           return agree(x) && agree(-x) && agree(x * x * x) && agree(-x * x * x);
         });
}

}  // namespace etasweep
