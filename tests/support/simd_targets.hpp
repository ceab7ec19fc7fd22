// Running one piece of a test on every SIMD target of this CPU.
#pragma once

#include <cstring>
#include <span>

#include "simd/target.hpp"
#include "support/catch.hpp"

namespace etasweep::testing {

/// Switches the target until the end of the scope.
class OnTarget {
 public:
  explicit OnTarget(const std::string& name) : before_(simd_target()) { use_simd_target(name); }
  OnTarget(const OnTarget&) = delete;
  OnTarget& operator=(const OnTarget&) = delete;
  ~OnTarget() { use_simd_target(before_); }

 private:
  std::string before_;
};

inline bool same_bits(std::span<const double> a, std::span<const double> b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

/// Checks that `compute` returns the same doubles on every target.
template <class Compute>
void check_same_on_all_targets(const Compute& compute) {
  const auto expected = compute();
  for (const std::string& target : simd_targets()) {
    if (target == simd_target()) continue;
    const OnTarget switched(target);
    INFO("on " << target);
    CHECK(same_bits(compute(), expected));
  }
}

}  // namespace etasweep::testing
