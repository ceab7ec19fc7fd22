#include "numerics/root_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace etasweep {

void RootSearch::take(double f) {
  if (done()) return;
  const bool crossed = taken_++ > 0 && (f > 0) != (newest_.f > 0);
  if (crossed) {
    dropped_ = stage_ == Stage::narrowing ? opposite_ : Sample{};
    opposite_ = newest_;
    stage_ = Stage::narrowing;
  } else {
    dropped_ = newest_;
  }
  newest_ = {next_, f};
  stage_ == Stage::narrowing ? narrow() : widen();
}

void RootSearch::widen() {
  const bool downwards = newest_.f > 0;
  next_ *= downwards ? 0.5 : 2;
  if (taken_ <= octaves) return;
  next_ = downwards ? 0 : std::numeric_limits<double>::infinity();
  stage_ = Stage::done;
}

void RootSearch::narrow() {
  const auto [a, fa] = newest_;
  const auto [b, fb] = opposite_;
  const auto [c, fc] = dropped_;
  const double margin = tolerance / 2 * a / std::abs(b - a);
  double fraction = 0.5;
  if (margin >= 0.5) {
    if (std::isfinite(fa - fb)) fraction = fa / (fa - fb);
    stage_ = Stage::done;
  } else if (c > 0) {
    // Inverse quadratic interpolation, where it is monotonic over the three samples.
    const double xi = (a - b) / (c - b);
    const double phi = (fa - fb) / (fc - fb);
    if (phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi) {
      fraction = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb);
      fraction = std::clamp(fraction, margin, 1 - margin);
    }
  }
  next_ = a + fraction * (b - a);
}

}  // namespace etasweep
