// The density of the non-zero eigenvalues of B for N -> inf, as quadrature nodes.
//
// Each half of the spectrum is described from its own edge by xi = edge +- width x^2, with x up to 1/sqrt 2.
// That removes the square root at the edge, and keeps the distance from it accurate.
#pragma once

#include <array>
#include <compare>
#include <memory>
#include <numbers>

#include "models/batch/covariance.hpp"
#include "numerics/quadrature.hpp"

namespace etasweep::batch {

struct Panel {
  bool upper = false;
  double from = 0;
  double to = std::numbers::sqrt2 / 2;

  auto operator<=>(const Panel&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
  std::array<Panel, 2> halves() const {
    return {{{upper, from, (from + to) / 2}, {upper, (from + to) / 2, to}}};
  }
};

struct SpectralNode {
  double x = 0;
  double mass = 0;           ///< Under the law of the eigenvalues, whose whole mass is min(1, alpha).
  double weighted_mass = 0;  ///< With each eigenvector v weighted by v^T C v.
};

using PanelNodes = std::array<SpectralNode, panel_points>;

class Spectrum {
 public:
  explicit Spectrum(const Support& support) : support_(support) {}
  virtual ~Spectrum() = default;

  double eigenvalue(bool upper, double x) const {
    return support_.lower.xi + support_.width * (upper ? 1 - x * x : x * x);
  }
  double below_top(bool upper, double x) const { return support_.width * (upper ? x * x : 1 - x * x); }

  virtual PanelNodes nodes(const Panel& panel) = 0;

  /// Whether the density is smooth enough on the panel, apart from its pole at xi = 0.
  virtual bool resolved_on(const Panel& panel) = 0;

 protected:
  const Support& support() const { return support_; }

 private:
  Support support_;
};

/// For use by the calling thread alone.
std::shared_ptr<Spectrum> spectrum_of(double alpha, const Covariance& covariance);

}  // namespace etasweep::batch
