#include "core/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 gives other values before xxHash 0.8");

namespace etasweep {

std::string Hash128::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Hash128 hash128(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.low = hash.low64, .high = hash.high64};
}

std::uint64_t hash64(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace etasweep
