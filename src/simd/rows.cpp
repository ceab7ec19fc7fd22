#include "simd/rows.hpp"

#include <algorithm>
#include <bit>

#include "simd/target.hpp"

namespace etasweep::simd {

std::size_t row_width(std::size_t lanes) { return std::max(std::bit_ceil(lanes), simd_lanes()); }

}  // namespace etasweep::simd
