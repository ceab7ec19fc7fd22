// XXH3, whose values are fixed for good: they name points, seed streams and guard journals.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace etasweep {

struct Hash128 {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Hash128&) const = default;
  std::string hex() const;
};

Hash128 hash128(std::string_view bytes);
std::uint64_t hash64(std::string_view bytes);

}  // namespace etasweep
