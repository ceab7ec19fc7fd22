#include "simd/target.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/target.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace etasweep::HWY_NAMESPACE {

std::int64_t running_target() { return HWY_TARGET; }
std::size_t running_lanes() { return hwy::HWY_NAMESPACE::Lanes(hwy::HWY_NAMESPACE::ScalableTag<double>()); }

}  // namespace etasweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep {
namespace {

HWY_EXPORT(running_target);
HWY_EXPORT(running_lanes);

std::string target_name(std::int64_t target) {
  if (target == HWY_AVX3) return "avx512";
  if (target == HWY_AVX2) return "avx2";
  if (target == HWY_NEON) return "neon";
  return "portable";
}

/// Read once, before any of them is switched off.
const std::vector<std::int64_t>& usable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::string requested_target() {
  const char* name = std::getenv("ETASWEEP_SIMD");
  return name == nullptr ? "" : name;
}

bool is_usable(std::string_view name) {
  return std::find(simd_targets().begin(), simd_targets().end(), name) != simd_targets().end();
}

// This runs before main, so before any vector code. It cannot throw: simd_target reports a bad name.
const bool request_honoured = [] {
  const std::string name = requested_target();
  if (name.empty()) return true;
  if (!is_usable(name)) return false;
  use_simd_target(name);
  return true;
}();

}  // namespace

std::string simd_target() {
  if (!request_honoured) {
    std::string choices;
    for (const std::string& name : simd_targets()) choices += (choices.empty() ? "" : ", ") + name;
    throw InputError("ETASWEEP_SIMD = '" + requested_target() +
                     "' is not a SIMD target of this CPU; unset it, or choose from " + choices);
  }
  return target_name(HWY_DYNAMIC_DISPATCH(running_target)());
}

const std::vector<std::string>& simd_targets() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> found;
    for (const std::int64_t target : usable_targets()) found.push_back(target_name(target));
    return found;
  }();
  return names;
}

void use_simd_target(std::string_view name) {
  require(is_usable(name), "only a SIMD target of this CPU is chosen");
  for (const std::int64_t target : usable_targets()) {
    if (target_name(target) == name) hwy::SetSupportedTargetsForTest(target);
  }
}

std::size_t simd_lanes() { return HWY_DYNAMIC_DISPATCH(running_lanes)(); }

}  // namespace etasweep
#endif
