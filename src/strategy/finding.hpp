// Where a search stands, as journals and archives hold it.
#pragma once

#include <array>
#include <string_view>

#include "core/bytes.hpp"
#include "strategy/goal.hpp"

namespace etasweep {

struct Finding {
  strategy::Result result;
  double runs_used = 0;

  void transfer(Transfer& io) {
    io(result.value, result.low, result.high, result.outcome, result.remark, runs_used);
  }
  bool operator==(const Finding& other) const { return to_bytes(*this) == to_bytes(other); }
};

inline constexpr std::array<std::string_view, 7> outcome_names = {
    "searching", "found", "outside", "several", "budget", "undefined", "failed"};
inline constexpr std::array<std::string_view, 7> remark_names = {
    "none", "step", "edge", "flat", "all_below", "all_above", "partly_undefined"};

}  // namespace etasweep
