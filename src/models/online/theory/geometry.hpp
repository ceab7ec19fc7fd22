// What the exact flow preserves and rounding does not: that the overlaps belong to real vectors.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// The least positive semidefinite addition to Q that makes its part perpendicular to the teacher,
/// Q − R T⁺ Rᵀ, positive semidefinite.
class OverlapRepair {
 public:
  explicit OverlapRepair(const Matrix& T);

  /// With a `margin`, that part is to exceed margin times the diagonal of Q.
  Matrix operator()(const OrderParameters& state, double margin) const;

 private:
  Matrix inverse_root_;  ///< X with X Xᵀ = T⁺.
};

}  // namespace etasweep::online
