// The least time at which a condition holds, for conditions that can be evaluated at any time directly.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/parameter.hpp"

namespace etasweep::batch {

/// Tries every time up to `dense_until`, then strides of t/32, then bisects. The conditions are sums of
/// decaying exponentials, which change only on the scale of t itself, but separately at even and at odd
/// times: so each stride tries two neighbours. Plain data, so that a search can be saved.
class FirstTime {
 public:
  FirstTime() = default;
  FirstTime(double first, double last, double dense_until)
      : failed_(first - 1), last_(last), dense_until_(std::max(64.0, dense_until)) {}

  bool done() const { return failed_ >= last_ || found_ == failed_ + 1; }

  /// Once done; inf if the condition held at no time up to the last.
  double result() const { return found_; }

  template <class Condition>
  void probe(Condition holds) {
    const double stride = failed_ < dense_until_ ? 1 : std::floor(failed_ / 32);
    const double t =
        std::isinf(found_) ? std::min(failed_ + stride, last_) : std::floor((failed_ + found_) / 2);
    if (t - 1 > failed_ && holds(t - 1)) {
      found_ = t - 1;
    } else {
      (holds(t) ? found_ : failed_) = t;
    }
  }

 private:
  double failed_ = 0;
  double found_ = infinity;
  double last_ = 0;
  double dense_until_ = 0;
};

}  // namespace etasweep::batch
