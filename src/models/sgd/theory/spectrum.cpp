#include "models/sgd/theory/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/sgd/loss.hpp"
#include "numerics/quadrature.hpp"

namespace etasweep::sgd {
namespace {

// A rule for sums over k = 1 ... N of functions that are smooth in ln k. The first terms and the last are
// taken as they are. Those between make an integral, with the first correction of Euler and Maclaurin at each
// end, where the derivative is a difference of neighbouring terms.
std::vector<QuadratureNode> rank_rule(double N) {
  constexpr int exact_terms = 2048;
  const bool is_short = N <= 2 * exact_terms;
  std::vector<QuadratureNode> rule;
  for (int k = 1; k <= (is_short ? N : exact_terms - 1); ++k) rule.push_back({static_cast<double>(k), 1});
  if (is_short) return rule;
  rule.insert(rule.end(),
              {{exact_terms, 23.0 / 24}, {exact_terms + 1, 1.0 / 24}, {N - 1, 1.0 / 24}, {N, 23.0 / 24}});
  // From the far end, where the slowest modes are, in panels that grow.
  const double length = std::log((N - 0.5) / (exact_terms + 0.5));
  for (double from = 0, to = 0; from < length; from = to) {
    to = std::min(length, from + std::clamp(from, 0.001, 0.125));
    for (const auto [x, weight] : gauss_panel(from, to)) {
      const double k = (N - 0.5) * std::exp(-x);
      rule.push_back({k, weight * k});
    }
  }
  return rule;
}

Spectrum with_ends(Spectrum spectrum) {
  spectrum.modes = tidied(std::move(spectrum.modes));
  spectrum.signal = tidied(std::move(spectrum.signal));
  spectrum.lowest = spectrum.modes.front().lambda;
  spectrum.highest = spectrum.modes.back().lambda;
  return spectrum;
}

// Panels in an angle from 0 to pi/2 that shrink towards both ends, where late times and the edge of
// stability look.
std::vector<double> angle_breaks(double swings) {
  const double quarter = std::numbers::pi / 2;
  const int even_panels = 16 + static_cast<int>(std::min(swings, 1e4));
  std::vector<double> breaks = {0, quarter};
  for (int i = 1; i < even_panels; ++i) breaks.push_back(quarter * i / even_panels);
  for (int halvings = 1; halvings <= 26; ++halvings) {
    const double distance = std::ldexp(quarter / even_panels, -halvings);
    breaks.insert(breaks.end(), {distance, quarter - distance});
  }
  std::ranges::sort(breaks);
  return breaks;
}

}  // namespace

Atoms tidied(Atoms atoms) {
  std::ranges::stable_sort(atoms, {}, &Atom::lambda);
  Atoms merged;
  for (const Atom& atom : atoms) {
    if (!(atom.lambda > 0 && atom.weight > 0)) continue;
    if (merged.empty() || merged.back().lambda != atom.lambda) merged.push_back({atom.lambda, 0});
    merged.back().weight += atom.weight;
  }
  return merged;
}

Atoms weighted_by_power(Atoms atoms, int power) {
  for (Atom& atom : atoms) atom.weight *= std::pow(atom.lambda, power);
  std::erase_if(atoms, [](const Atom& atom) { return atom.weight == 0; });
  return atoms;
}

Spectrum population_spectrum(const training::GaussianLaw& law) {
  Spectrum spectrum{.floor = law.noise * law.noise};
  if (law.spectrum || law.teacher_weights) {
    const training::Population population(law);
    for (std::size_t k = 0; k < population.size; ++k) {
      const double lambda = population.deviations[k] * population.deviations[k];
      spectrum.modes.push_back({lambda, 1});
      spectrum.signal.push_back({lambda, lambda * population.teacher[k] * population.teacher[k]});
    }
  } else if (law.is_isotropic()) {
    spectrum.modes = {{1, law.N}};
    spectrum.signal = {{1, 1}};
  } else {
    double power = 0;
    for (const auto [k, weight] : rank_rule(law.N)) {
      const double lambda = std::pow(k, -law.spectrum_exponent);
      spectrum.modes.push_back({lambda, weight});
      spectrum.signal.push_back({lambda, weight * std::pow(k, -law.teacher_exponent)});
      power += spectrum.signal.back().weight;
    }
    for (Atom& atom : spectrum.signal) atom.weight /= power;
  }
  return with_ends(std::move(spectrum));
}

// X^T X / N has the density sqrt((top - xi)(xi - bottom)) / (2 pi xi), which xi = bottom + width sin^2 makes
// smooth. Along each eigenvector the best fit has the mean square |w*|^2 / N + noise^2 / (P lambda).
Spectrum marchenko_pastur_spectrum(const training::GaussianLaw& law, double alpha, double swings) {
  const Spectrum population = population_spectrum(law);
  const double teacher = population.signal.empty() ? 0 : population.signal[0].weight;
  const double unit = population.highest / alpha, root = std::sqrt(alpha);
  const double bottom = std::pow((alpha - 1) / (root + 1), 2), width = 4 * root;
  Spectrum spectrum{.floor = population.floor * std::max(0.0, 1 - 1 / alpha)};
  const std::vector<double> breaks = angle_breaks(swings);
  for (std::size_t i = 0; i + 1 < breaks.size(); ++i) {
    for (const auto [angle, weight] : gauss_panel(breaks[i], breaks[i + 1])) {
      const double sine = std::sin(angle), xi = bottom + width * sine * sine;
      const double mass = weight * std::pow(width * sine * std::cos(angle), 2) / (std::numbers::pi * xi);
      spectrum.modes.push_back({unit * xi, law.N * mass});
      spectrum.signal.push_back({unit * xi, mass * (teacher * xi + population.floor) / alpha});
    }
  }
  spectrum = with_ends(std::move(spectrum));
  spectrum.lowest = unit * bottom;
  spectrum.highest = unit * (bottom + width);
  return spectrum;
}

Spectrum table_spectrum(const Eigenbasis& basis, const Vector& drive) {
  Spectrum spectrum;
  Vector fit(drive.size());
  for (std::size_t k = 0; k < basis.rank(); ++k) {
    const double lambda = basis.eigenvalues()[k];
    fit[k] = drive[k] / lambda;
    spectrum.modes.push_back({lambda, 1});
    spectrum.signal.push_back({lambda, drive[k] * fit[k]});
  }
  const PaddedMatrix weights = basis.weights_at(fit);
  spectrum.floor = 2 * mean_losses(basis.examples(), weights.view())[0];
  return with_ends(std::move(spectrum));
}

}  // namespace etasweep::sgd
