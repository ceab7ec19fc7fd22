#include "models/batch/theory/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "models/batch/shared.hpp"

namespace etasweep::batch {
namespace {

using Complex = std::complex<double>;

// The density sqrt((xi+ - xi)(xi - xi-)) / (2 pi xi), times |d xi / dx| = 2 width x.
class MarchenkoPastur final : public Spectrum {
 public:
  using Spectrum::Spectrum;

  PanelNodes nodes(const Panel& panel) override {
    const double scale = support().width * support().width * std::numbers::inv_pi;
    PanelNodes result;
    std::size_t i = 0;
    for (const auto [x, weight] : gauss_panel(panel.from, panel.to)) {
      const double mass = weight * scale * x * x * std::sqrt(1 - x * x) / eigenvalue(panel.upper, x);
      result[i++] = {x, mass, mass};
    }
    return result;
  }

  bool resolved_on(const Panel& /*panel*/) override { return true; }
};

// For large N, (B - xi)^-1 acts in traces as (w / xi) (C - w)^-1, where w solves xi(w) = xi with Im w > 0.
// The imaginary parts of its traces with 1 and with C give the two densities,
//
//     Im w / (pi |w|^2)    and    alpha Im w / (pi xi).
class GeneralisedMarchenkoPastur final : public Spectrum {
 public:
  GeneralisedMarchenkoPastur(double alpha, const Covariance& covariance)
      : Spectrum(support_of(alpha, covariance)), alpha_(alpha), population_(covariance) {
    for (const bool upper : {false, true}) build_ladder(upper);
  }

  PanelNodes nodes(const Panel& panel) override {
    return panels_.get(panel, [&] { return solve_panel(panel); });
  }

  // The nearer w comes to the eigenvalues of C, the more their rounding shows, and no splitting would cure
  // that.
  bool resolved_on(const Panel& panel) override {
    if (panel.to <= ladders_[panel.upper].front().x || panel.to - panel.from < panel.to / 64) return true;
    const Complex d = first_guess(panel.upper, panel.to);
    const double nearness = std::abs(edge(panel.upper).w + d) / std::max(d.imag(), clearance(panel.upper));
    const auto [left, right] = panel.halves();
    const double whole = mass_on(panel);
    return std::abs(mass_on(left) + mass_on(right) - whole) <= (1e-12 + 1e-15 * nearness) * whole;
  }

 private:
  // A solution near an edge, held as (w - edge.w) / x, which has a limit at the edge.
  struct Rung {
    double x;
    Complex slope;
  };

  const Edge& edge(bool upper) const { return upper ? support().upper : support().lower; }

  // xi(w) - edge.xi = d tilt + d^2 value, with d = w - edge.w: a form in which nothing cancels.
  struct Expansion {
    double tilt = 0;  // alpha - <c^2 / (edge.w - c)^2>
    Complex value;    // <c^2 / ((w - c) (edge.w - c)^2)>
    Complex slope;    // Its derivative.
  };

  double clearance(bool upper) const {
    return upper ? edge(upper).w - population_.largest() : population_.smallest() - edge(upper).w;
  }

  // The tilt is 0 but for rounding. Near the edge it is left out, as it would swamp d^2; further away it
  // cancels the same rounding in the value.
  Expansion expand(bool upper, Complex d) const {
    const double edge_w = edge(upper).w;
    Expansion sums{.tilt = alpha_};
    for (const auto [c, weight] : population_.rule({edge_w, edge_w + d})) {
      const double term = weight * c * c / ((edge_w - c) * (edge_w - c));
      const Complex difference = (edge_w - c) + d;
      const Complex inverse = std::conj(difference) / std::norm(difference);
      sums.tilt -= term;
      sums.value += term * inverse;
      sums.slope -= term * inverse * inverse;
    }
    if (std::abs(d) < 10 * clearance(upper)) sums.tilt = 0;
    return sums;
  }

  // Newton's method, held in the upper half-plane, where there is one solution.
  Complex solve(bool upper, double x, Complex d) const {
    const double target = (upper ? -1 : 1) * support().width * x * x;
    for (int iteration = 0; iteration < 100; ++iteration) {
      const auto [tilt, value, slope] = expand(upper, d);
      const Complex step = (target - d * (tilt + d * value)) / (tilt + d * (2.0 * value + d * slope));
      d = {d.real() + step.real(), std::max(d.imag() + step.imag(), d.imag() / 4)};
      if (std::abs(step) < 1e-7 * d.imag() + 1e-14 * std::abs(d)) return d;
    }
    throw std::runtime_error("the generalised Marchenko-Pastur equation did not converge");
  }

  // Follows the solution from the edge to the middle, so that every later solve has a close start that does
  // not depend on what was solved before.
  void build_ladder(bool upper) {
    Complex slope(0, std::sqrt(support().width / std::abs(expand(upper, 0).value)));
    for (double x = std::min(0.01 * clearance(upper) / slope.imag(), 0.1); x < Panel{}.to; x *= 1.2) {
      slope = solve(upper, x, slope * x) / x;
      ladders_[upper].push_back({x, slope});
    }
  }

  Complex first_guess(bool upper, double x) const {
    const std::vector<Rung>& ladder = ladders_[upper];
    const auto beyond =
        std::find_if(ladder.begin() + 1, ladder.end(), [&](const Rung& rung) { return rung.x > x; });
    return (beyond - 1)->slope * x;
  }

  PanelNodes solve_panel(const Panel& panel) const {
    PanelNodes result;
    std::size_t i = 0;
    for (const auto [x, weight] : gauss_panel(panel.from, panel.to)) {
      const Complex w = edge(panel.upper).w + solve(panel.upper, x, first_guess(panel.upper, x));
      const double common = weight * 2 * support().width * x * w.imag() * std::numbers::inv_pi;
      result[i++] = {x, common / std::norm(w), common * alpha_ / eigenvalue(panel.upper, x)};
    }
    return result;
  }

  double mass_on(const Panel& panel) {
    double mass = 0;
    for (const SpectralNode& node : nodes(panel)) mass += node.mass;
    return mass;
  }

  double alpha_;
  Population population_;
  std::array<std::vector<Rung>, 2> ladders_;
  Memo<Panel, PanelNodes, 2048> panels_;
};

}  // namespace

std::shared_ptr<Spectrum> spectrum_of(double alpha, const Covariance& covariance) {
  if (covariance.isotropic()) return std::make_shared<MarchenkoPastur>(support_of(alpha, covariance));
  thread_local Memo<std::pair<double, Covariance>, std::shared_ptr<Spectrum>, 32> known;
  return known.get({alpha, covariance},
                   [&] { return std::make_shared<GeneralisedMarchenkoPastur>(alpha, covariance); });
}

}  // namespace etasweep::batch
