// The growth of single runs on fresh isotropic examples without momentum. Each step multiplies the squared
// departure by an independent
//
//     A = (1 - eta (decay + variance x / B))^2 + (eta variance / B)^2 x y,
//
// where x is chi-squared with B degrees of freedom, and y with N - 1.
#pragma once

#include "core/stop.hpp"

namespace etasweep::sgd {

struct TypicalGrowth {
  double N = 0;
  double B = 0;
  double variance = 1;
  double decay = 0;
  StopToken stop;

  /// <ln A>
  double rate(double eta) const;

  /// eta_c, where that is 0. It is no less than eta_var.
  double edge(double eta_var) const;

  /// The kappa > 0 with <A^(kappa/2)> = 1, where the rate is negative; inf if it is above 1e12.
  double tail_index(double eta) const;
};

}  // namespace etasweep::sgd
