// The Jacobian of the flow of all order parameters, at states that have a symmetry. A permutation takes each
// column to the others of its kind, so only one of each is computed.
#pragma once

#include "models/online/theory/flow.hpp"

namespace etasweep::online {

class WholeJacobian {
 public:
  WholeJacobian(Setup setup, Symmetry symmetry, StopToken stop)
      : setup_(std::move(setup)), symmetry_(std::move(symmetry)), stop_(stop) {}

  /// In the time of Flow::seek_rest, and for relative changes of large coordinates. NaN where the flow is not
  /// defined.
  Matrix at(const OrderParameters& state, double eta, Differences differences);

 private:
  bool move_to(const OrderParameters& state, double eta);

  /// Where a permutation that takes the coordinate `column` to the first of its kind takes that and `row`.
  std::array<std::size_t, 2> first_places(std::size_t column, std::size_t row) const;

  Setup setup_;
  Symmetry symmetry_;
  StopToken stop_;
  std::optional<Flow> flow_;
  std::vector<double> y_, slope_;
};

}  // namespace etasweep::online
