// Prints the floating-point operations a second that one core does in nothing but fused multiply-adds, on the
// widest vectors that it has.
#include <algorithm>
#include <cstdio>
#include <ctime>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core_peak.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::HWY_NAMESPACE {

double flops_of_one_turn() {
  using Chains = simd::HWY_NAMESPACE::Pack<12>;  // Enough to hide the latency, and all in registers.
  constexpr int steps = 10'000'000;
  double values[Chains::lanes];
  const std::clock_t start = std::clock();
  for (std::size_t i = 0; i < Chains::lanes; ++i) values[i] = 1 / static_cast<double>(start + 2 + i);
  Chains x = Chains::load(values);
  const Chains factor = Chains::all(values[0]);
  for (int step = 0; step < steps; ++step) x = factor.plus(x, factor);
  x.store(values);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return std::ranges::min(values) > 0 ? 2.0 * steps * Chains::lanes / seconds : 0;  // So that all are needed.
}

}  // namespace etasweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep {

HWY_EXPORT(flops_of_one_turn);

double peak_flops() {
  double best = 0;
  for (int turn = 0; turn < 20; ++turn) best = std::max(best, HWY_DYNAMIC_DISPATCH(flops_of_one_turn)());
  return best;
}

}  // namespace etasweep

int main() { std::printf("%g\n", etasweep::peak_flops()); }
#endif
