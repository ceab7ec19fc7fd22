// The roots of a family of flows, as a curve in z = (asinh x, ln parameter). A fold is then a place like any
// other at which an eigenvalue passes 0, and a branch that leaves for infinity is all but straight.
#pragma once

#include <optional>

#include "numerics/continuation.hpp"

namespace etasweep::continuation {

using Place = std::vector<double>;

Place place_of(std::span<const double> x, double level);
std::vector<double> state_at(std::span<const double> z);
Place between(const Place& from, const Place& to, double fraction);
double distance(const Place& a, const Place& b);

struct Point {
  Place z;
  Matrix jacobian;     ///< Of dx/dt by z. Its last row is not used.
  double growth = 0;   ///< The spectral abscissa.
  double neutral = 0;  ///< A rate that is as good as 0 beside the others.
  double error = 0;    ///< The most that a stable point's growth may be.

  double level() const { return z.back(); }
  std::size_t largest_coordinate() const;
  double size() const { return std::abs(z[largest_coordinate()]); }
  bool is_stable() const { return growth <= error; }
};

/// The flow in z, and as a last equation a plane across the branch.
class Branch final : private OdeSystem {
 public:
  explicit Branch(const FlowFamily& family) : family_(family) {}

  /// `z` must be a root.
  std::optional<Point> examine(const Place& z);

  /// The root on the plane through `guess` that is normal to the line from `behind`. `near` lends its
  /// Jacobian.
  std::optional<Place> root(const Place& guess, const Place& behind, const Point& near);

  /// The same, examined. Central differences are spent only on a growth near 0.
  std::optional<Point> cut(const Place& guess, const Place& behind, const Point& near,
                           Differences differences = Differences::one_sided);

 private:
  void set_anchor(const Place& z);
  void set_place(std::span<const double> z);
  bool derivative(double t, std::span<const double> z, std::span<double> slope) override;
  Point linearised(const Place& z, Differences differences);
  std::optional<Point> examine_latest(const Place& z, Differences differences);

  const FlowFamily& family_;
  std::vector<double> anchor_, widths_, normal_, x_, residual_;
};

}  // namespace etasweep::continuation
