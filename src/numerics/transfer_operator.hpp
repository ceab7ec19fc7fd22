// The stationary law of a Markov chain in one or two variables, as a quadrature rule on a grid.
//
// A step from a node lands between nodes, and is shared among the nearest six along each axis with Lagrange's
// weights. So the rule is exact for polynomials of degree 5, small negative weights are normal, and the law
// may be narrower than a cell. Only in the two outer cells is a step shared linearly.
#pragma once

#include <array>

#include "numerics/matrix.hpp"

namespace etasweep {

struct GridAxis {
  double from = 0;
  double to = 0;
  std::size_t size = 1;  ///< At least 6, or 1 for the second axis of a single variable.

  double spacing() const { return size == 1 ? 1 : (to - from) / static_cast<double>(size - 1); }
  double at(std::size_t j) const { return from + static_cast<double>(j) * spacing(); }
};

/// Node j + size₀·l is at place j of the first axis and place l of the second.
using ChainGrid = std::array<GridAxis, 2>;

struct StationaryLaw {
  std::vector<double> weights;  ///< Of the nodes. They are not finite if there is no single law.
  std::array<std::vector<double>, 2> marginals;
  std::array<double, 2> means{};
  std::array<double, 2> variances{};
  double memory = 0;  ///< The longer of the variables' integrated autocorrelation times, in steps.
};

class TransferOperator {
 public:
  explicit TransferOperator(const ChainGrid& grid);

  /// Adds steps from a node, with their probabilities. `second` is not read for a single variable. A step
  /// that would leave the grid ends at its edge.
  void add_steps(std::size_t node, std::span<const double> probabilities, const double* first,
                 const double* second);

  /// Uses up the operator.
  StationaryLaw solve();

 private:
  ChainGrid grid_;
  Matrix generator_;
};

}  // namespace etasweep
