// Roots of continuous functions.
#pragma once

#include <functional>

namespace etasweep::sgd {

struct Sample {
  double x = 0;
  double f = 0;
};

/// The root between two samples of opposite sign, to 14 digits.
double root_between(const std::function<double(double)>& f, Sample low, Sample high);

}  // namespace etasweep::sgd
