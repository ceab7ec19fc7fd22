// The costly average of the commonest network, erf units without biases, with all its arcsines taken
// together.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

bool is_centred_erf(const Setup& setup, const Fields& fields);

class CentredErf {
 public:
  /// Puts ⟨g′_i g′_k e²⟩/⟨g′_i g′_k⟩ into the lower triangle of `result`, where e = Σ u_a g_a and the fields
  /// have the mean 0 and the covariance C.
  void square_errors(const Matrix& C, std::span<const double> u, Matrix& result, StopToken stop);

 private:
  std::vector<double> angles_;
};

}  // namespace etasweep::online
