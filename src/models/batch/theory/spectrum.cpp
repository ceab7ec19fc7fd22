#include "models/batch/theory/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "models/batch/memo.hpp"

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

  // Where the sharp ends of C's spectrum show through, at large alpha, rounding grows in proportion.
  bool resolved_on(const Panel& panel) override {
    const auto [left, right] = panel.halves();
    const double whole = mass_on(panel);
    const double error = std::abs(mass_on(left) + mass_on(right) - whole);
    return error <= std::max(1e-12, 1e-14 * alpha_) * whole || panel.to - panel.from < 1e-3 * panel.to;
  }

 private:
  // A solution near an edge, held as (w - edge.w) / x, which has a limit at the edge.
  struct Rung {
    double x;
    Complex slope;
  };

  const Edge& edge(bool upper) const { return upper ? support().upper : support().lower; }

  // xi(w) - edge.xi = d^2 K(w) with d = w - edge.w and K = <c^2 / ((w - c) (edge.w - c)^2)>: a form in which
  // nothing cancels. Returns K and K'.
  std::pair<Complex, Complex> curvature(double edge_w, Complex d) const {
    Complex value = 0;
    Complex slope = 0;
    for (const auto [c, weight] : population_.rule({edge_w, edge_w + d})) {
      const double ratio = c / (edge_w - c);
      const Complex difference = (edge_w - c) + d;
      const Complex inverse = std::conj(difference) / std::norm(difference);
      value += weight * ratio * ratio * inverse;
      slope -= weight * ratio * ratio * inverse * inverse;
    }
    return {value, slope};
  }

  // Newton's method, held in the upper half-plane, where there is one solution.
  Complex solve(bool upper, double x, Complex d) const {
    const double target = (upper ? -1 : 1) * support().width * x * x;
    for (int iteration = 0; iteration < 100; ++iteration) {
      const auto [value, slope] = curvature(edge(upper).w, d);
      const Complex step = (target - d * d * value) / (d * (2.0 * value + d * slope));
      d = {d.real() + step.real(), std::max(d.imag() + step.imag(), d.imag() / 4)};
      if (std::abs(step) < 1e-7 * d.imag() + 1e-14 * std::abs(d)) return d;
    }
    throw std::runtime_error("the generalised Marchenko-Pastur equation did not converge");
  }

  // Follows the solution from the edge to the middle, so that every later solve has a close start that does
  // not depend on what was solved before.
  void build_ladder(bool upper) {
    const double w = edge(upper).w;
    Complex slope(0, std::sqrt(support().width / std::abs(curvature(w, 0).first)));
    const double clearance = upper ? w - population_.largest() : population_.smallest() - w;
    for (double x = std::min(0.01 * clearance / slope.imag(), 0.1); x < Panel{}.to; x *= 1.2) {
      slope = solve(upper, x, slope * x) / x;
      ladders_[upper].push_back({x, slope});
    }
  }

  PanelNodes solve_panel(const Panel& panel) const {
    const std::vector<Rung>& ladder = ladders_[panel.upper];
    auto rung = ladder.begin();
    PanelNodes result;
    std::size_t i = 0;
    for (const auto [x, weight] : gauss_panel(panel.from, panel.to)) {
      while (rung + 1 != ladder.end() && (rung + 1)->x <= x) ++rung;
      const Complex w = edge(panel.upper).w + solve(panel.upper, x, rung->slope * x);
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
