// Which instruction set the vector code uses. The choice changes speed, and never a bit of a result.
//
// It is the best that the CPU has, unless the environment variable ETASWEEP_SIMD names another.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep {

/// "avx512", "avx2", "neon" or "portable". Throws InputError if ETASWEEP_SIMD names a target that this
/// CPU cannot run.
std::string simd_target();

/// The targets that this build can run on this CPU, best first.
const std::vector<std::string>& simd_targets();

/// Switches the whole process to one of simd_targets(). Objects that hold simd::Rows must not outlive it.
void use_simd_target(std::string_view name);

/// The doubles in one vector of the target in use: 1, 2, 4 or 8.
std::size_t simd_lanes();

}  // namespace etasweep
