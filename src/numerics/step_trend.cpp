#include "numerics/step_trend.hpp"

#include <algorithm>

namespace etasweep {

void StepTrend::add(double h, double motion, double wanted) {
  shrinkage_ = wanted > 0 && wanted < wanted_ ? std::max(wanted / wanted_, 0.5) : 1;
  wanted_ = wanted;
  const bool is_faster = motion / h > speed_;
  speed_ = motion / h;
  motion_ = motion;
  if (is_faster && motion < widest_motion_) return;
  widest_speed_ = speed_;
  widest_motion_ = motion;
}

}  // namespace etasweep
