// The limits on a document, far above real use. Each is checked before anything of that size is allocated.
#pragma once

#include <cstddef>

namespace etasweep::yaml {

inline constexpr std::size_t max_nesting = 32;
inline constexpr std::size_t max_values = 1'000'000;  ///< In one file, with its aliases expanded.
inline constexpr std::size_t max_value_bytes = 1000;

}  // namespace etasweep::yaml
