#include "strategy/precision.hpp"

#include <algorithm>
#include <bit>

namespace etasweep::strategy {

// Runs that all agree may only have missed the rare one that does not. So a proportion is given two more runs
// of each kind (Agresti and Coull), and so is any other constant, as a proportion of its own size. But beside
// times at which the quantity does vary, a constant is taken for what it seems: the start of a curve.
double excess_error(std::span<const Reading> cells, Tolerance tolerance) {
  const auto varies = [](const Reading& cell) { return cell.squares > 0 && !cell.is_proportion(); };
  const bool is_continuous = std::ranges::any_of(cells, varies);
  double largest = 0;
  for (const Reading& cell : cells) {
    if (!std::isfinite(cell.mean)) continue;
    const double n = cell.count;
    if (n < 2) return infinity;
    double error = std::sqrt(cell.squares / (n * (n - 1)));
    if (!is_continuous) {
      const bool is_share = cell.is_proportion();
      const double share = ((is_share ? cell.mean * n : 0) + 2) / (n + 4);
      error = std::max(error, (is_share ? 1 : std::abs(cell.mean)) * std::sqrt(share * (1 - share) / n));
    }
    if (error > 0) largest = std::max(largest, error / tolerance.at(cell.mean));
  }
  return largest;
}

std::uint32_t doubled_runs(std::uint32_t runs, std::uint32_t most) {
  return std::min(most, std::max(first_precision_runs, std::bit_ceil(runs + 1)));
}

}  // namespace etasweep::strategy
