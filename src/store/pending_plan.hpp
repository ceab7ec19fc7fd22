// What the store asks the sweep to compute.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "store/evidence.hpp"

namespace etasweep {

/// A part of a point's work: runs [begin, end), and perhaps its theory.
struct Span {
  std::uint32_t point = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool theory = false;
};

struct Remainder {
  std::vector<Span> missing;  ///< By point.
  std::uint64_t points_reused = 0;
  std::uint64_t runs_reused = 0;
  std::uint64_t runs_missing = 0;
};

/// One study's plan, and what is left to do of it.
struct PendingPlan {
  Plan plan;
  Remainder remainder;
  std::optional<Groundwork> groundwork;  ///< In place of a remainder, if the study is adaptive.
};

}  // namespace etasweep
