// What an adaptive study looks for, as far as its archive needs to know.
#pragma once

#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep {

struct Quest {
  std::string strategy;  ///< "search", "refine" or "precision"; empty for a plain grid.
  std::vector<std::string> over;
  std::vector<std::string> moving;  ///< Those of `over`, and the parameters that follow them.
  std::string goal;                 ///< As in "unstable_mean = 0.5" or "min eg_mean".
  std::string range;                ///< Of a search, as in "0.01 to 5, log, at t = 100".

  bool operator==(const Quest&) const = default;
  void transfer(Transfer& io) { io(strategy, over, moving, goal, range); }
};

}  // namespace etasweep
