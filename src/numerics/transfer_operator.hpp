// The stationary law of a Markov chain in one or two variables, as a quadrature rule on a grid.
//
// A step from a node lands between nodes, and is shared among the nearest six along each axis with Lagrange's
// weights. So the rule is exact for polynomials of degree 5, small negative weights are normal, and the law
// may be narrower than a cell. Only in the two outer cells is a step shared linearly.
#pragma once

#include "numerics/matrix.hpp"
#include "numerics/shared_steps.hpp"

namespace etasweep {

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

  void set_steps(std::size_t node, const Steps& steps) {
    share_steps(grid_, node, steps, generator_.view()[node]);
  }

  /// Uses up the operator.
  StationaryLaw solve();

 private:
  ChainGrid grid_;
  Matrix generator_;
};

}  // namespace etasweep
