// The eigenmodes in which the infinitely wide network learns a file.
//
// The residuals r = f - y start with the second moment C + y y^T. Each step takes eta (Theta/P) r from them,
// where the last layer's part of Theta counts eta_w/eta times. In the eigenvectors U of that Theta/P,
//
//     r_k(t) = a_k r_k(0),        f*(t) = f*(0) - sum_k M_k b_k r_k(0),        M = Theta* U / P,
//
// where a star marks test examples, and b_k = (1 - a_k)/lambda_k is the sum of the mode's steps.
#pragma once

#include "models/mlp/setup.hpp"

namespace etasweep::mlp {

struct Modes {
  std::vector<double> eigenvalues;  ///< Falling.
  std::vector<double> shares;       ///< et = sum_k shares_k a_k^2

  // eg = start - 2 b . cross + b . form b, if there are test examples.
  double start = not_a_number;
  Vector cross;
  PaddedMatrix form;

  double test_error(const Vector& b) const;
};

/// `ratio` is eta_w/eta. Points that differ only in their steps share the result. Without eigenvalues if the
/// kernel overflows.
std::shared_ptr<const Modes> modes_of(const Point& point, const Setup& setup, double ratio, bool with_test,
                                      StopToken stop);

}  // namespace etasweep::mlp
