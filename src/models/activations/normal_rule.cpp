#include "models/activations/normal_rule.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numbers>

#include "simd/functions.hpp"

namespace etasweep {
namespace {

/// Beyond these bands panels take fewer nodes than the trapezoid rule, with and without kinks.
constexpr double widest_band_at_kinks = 36;
constexpr double widest_even_band = 110;

constexpr double longest_panel = 3;
constexpr double most_panels = 100;

/// What is left of a kink's spectrum after the blur.
double blurred_band(const Dependence& factor) {
  return 1.3 * normal_band * std::abs(factor.gain) / factor.blur;
}

/// A polynomial has no scale of its own, and widens the normal law's spectrum as much at any large gain.
double smooth_band(const Dependence& factor) {
  const double gain = std::fmin(std::abs(factor.gain), factor.g->is_polynomial ? 3 : infinity);
  const double shift = factor.g->may_oscillate() ? normal_band : 0;  // A sharp line moves the whole spectrum.
  return std::fmin(factor.g->bandwidth * gain + shift, blurred_band(factor));
}

void weigh_by_density(NormalRule& rule) {
  thread_local std::vector<double> density;
  density.resize(rule.size());
  for (std::size_t j = 0; j < rule.size(); ++j) density[j] = -rule.nodes[j] * rule.nodes[j] / 2;
  simd::exp(density, density.data());
  for (std::size_t j = 0; j < rule.size(); ++j)
    rule.weights[j] *= std::numbers::inv_sqrtpi / std::numbers::sqrt2 * density[j];
}

void add_panel(NormalRule& rule, double middle, double radius) {
  using Gauss = boost::math::quadrature::gauss<double, 10>;  // Holds the positive half.
  for (std::size_t j = 0; j < Gauss::abscissa().size(); ++j) {
    for (const double side : {-radius, radius}) {
      rule.nodes.push_back(middle + side * Gauss::abscissa()[j]);
      rule.weights.push_back(radius * Gauss::weights()[j]);
    }
  }
}

/// The half-width in u beyond which a factor is straight, or smooth within each doubling of its argument.
double reach_of(const Dependence& factor) {
  return ((factor.g->has_slow_tails ? 32 : factor.g->core) + 7 * factor.blur) / std::abs(factor.gain);
}

void find_edges(std::span<const Dependence> factors, double radius, std::vector<double>& edges) {
  edges = {-radius, radius};
  const auto add = [&](double u) {
    if (std::abs(u) < radius) edges.push_back(u);
  };
  for (const Dependence& factor : factors) {
    if (smooth_band(factor) > widest_band_at_kinks) {
      const double centre = -factor.mean / factor.gain;
      const int doublings = factor.g->has_slow_tails ? 40 : 0;
      for (int j = 0; j <= doublings; ++j) {
        for (const double side : {-1, 1}) add(centre + side * std::ldexp(reach_of(factor), j));
      }
    }
    const double width = factor.blur / std::abs(factor.gain);
    if (width > 1) continue;
    for (const Kink& kink : factor.g->kinks) {
      for (const double away : {-6.5, -3.0, 0.0, 3.0, 6.5})
        add((kink.x - factor.mean) / factor.gain + away * width);
    }
  }
  std::ranges::sort(edges);
}

/// The roots of He_n lie between those of He_{n−1}, and have the weights (n − 1)!/(n He_{n−1}²).
std::vector<NormalRule> hermite_rules(std::size_t most_nodes) {
  const auto hermite = [](std::size_t n, double x) {
    std::array<double, 2> he = {0, 1};
    for (std::size_t k = 0; k < n; ++k) he = {he[1], x * he[1] - static_cast<double>(k) * he[0]};
    return he[1];
  };
  std::vector<NormalRule> rules(most_nodes + 1, {.is_even = true});
  for (std::size_t n = 1; n <= most_nodes; ++n) {
    const auto count = static_cast<double>(n);
    const std::vector<double>& inner = rules[n - 1].nodes;
    for (std::size_t j = 0; j < n; ++j) {
      const auto [low, high] =
          boost::math::tools::bisect([&](double x) { return hermite(n, x); }, j == 0 ? -count : inner[j - 1],
                                     j + 1 == n ? count : inner[j],
                                     [](double a, double b) { return b - a <= 3e-16 * (1 + std::abs(a)); });
      rules[n].nodes.push_back((low + high) / 2);
      rules[n].weights.push_back(std::tgamma(count) /
                                 (count * std::pow(hermite(n - 1, (low + high) / 2), 2)));
    }
  }
  return rules;
}

}  // namespace

double spacing_of_means(const Activation& g, double blur) {
  return std::max(blur / 12, g.kinks.empty() ? std::min(1.6 / g.bandwidth, 0.2) : 0);
}

void NormalRule::fit_exactly(double degree) {
  static const std::vector<NormalRule> rules = hermite_rules(17);
  *this = rules.at(static_cast<std::size_t>(degree) / 2 + 1);
}

void NormalRule::fit_evenly(double band, double radius) {
  const double step = 2 * std::numbers::pi / band;
  const auto last = static_cast<int>(radius / step);
  nodes.clear();
  for (int j = -last; j <= last; ++j) nodes.push_back(j * step);
  weights.assign(size(), step);
  weigh_by_density(*this);
  is_even = true;
}

void NormalRule::fold() {
  std::size_t kept = 0;
  for (std::size_t j = 0; j < size(); ++j) {
    if (nodes[j] < 0) continue;
    weights[kept] = (nodes[j] > 0 ? 2 : 1) * weights[j];
    nodes[kept++] = nodes[j];
  }
  nodes.resize(kept);
  weights.resize(kept);
}

void NormalRule::fit(std::span<const Dependence> factors, double fineness) {
  double radius = 0;
  double band = 0;
  double band_at_kinks = 0;
  for (const Dependence& factor : factors) {
    radius = std::max(radius, normal_radius(*factor.g) + 3 * factor.g->growth * std::max(fineness - 1, 0.0));
    band = std::fmax(band, smooth_band(factor));
    if (!factor.g->kinks.empty()) band_at_kinks = std::fmax(band_at_kinks, blurred_band(factor));
  }
  if (band <= widest_even_band && band_at_kinks <= widest_band_at_kinks) {
    fit_evenly(std::hypot(radius + 0.5, fineness * std::max(band, band_at_kinks)), radius);
    return;
  }

  thread_local std::vector<double> edges;
  find_edges(factors, radius, edges);
  nodes.clear();
  weights.clear();
  for (std::size_t j = 0; j + 1 < edges.size(); ++j) {
    const double length = edges[j + 1] - edges[j];
    const double middle = edges[j] + length / 2;
    band = 0;
    for (const Dependence& factor : factors) {
      if (std::abs(middle + factor.mean / factor.gain) < reach_of(factor) + 0.499 * length)
        band = std::fmax(band, smooth_band(factor));
    }
    const double wanted = fineness * length * std::max(1 / longest_panel, band / 22);
    const auto panels = static_cast<int>(std::ceil(std::min(wanted, most_panels)));
    for (int panel = 0; panel < panels; ++panel)
      add_panel(*this, edges[j] + length * (panel + 0.5) / panels, length / panels / 2);
  }
  weigh_by_density(*this);
  is_even = false;
}

}  // namespace etasweep
