// What the store asks the sweep to compute.
#pragma once

#include <cstdint>
#include <vector>

#include "store/records.hpp"

namespace etasweep {

/// Runs [begin, end) of a point, and perhaps its theory.
struct Missing {
  std::uint32_t point = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool theory = false;
};

struct Remainder {
  std::vector<Missing> missing;  ///< By point.
  std::uint64_t points_reused = 0;
  std::uint64_t runs_reused = 0;
  std::uint64_t runs_missing = 0;
};

/// One study's plan, and what is left to do of it.
struct Assignment {
  Plan plan;
  Remainder remainder;
};

}  // namespace etasweep
