#include "numerics/shared_steps.hpp"

#include <algorithm>

#include "simd/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/shared_steps.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::HWY_NAMESPACE {

constexpr std::size_t stencil = 6;
constexpr std::size_t width = 8;
constexpr std::size_t steps_at_once = 64;

/// Either a lane for each of eight steps, or one for each node of a stencil and two that are idle.
using Eight = simd::HWY_NAMESPACE::Pack<width / simd::HWY_NAMESPACE::vector_lanes>;
using Lanes = std::array<double, width>;
using Batch = std::array<double, steps_at_once>;

/// Lagrange's weight of the node s, at s − 2, is its scale times the distances from five roots.
constexpr Lanes scales = {-1.0 / 120, 1.0 / 24, -1.0 / 12, 1.0 / 12, -1.0 / 24, 1.0 / 120};
constexpr Lanes places = {-2, -1, 0, 1, 2, 3, 9, 9};
constexpr std::array<Lanes, stencil - 1> roots = {{{-1, -2, -2, -2, -2, -2},
                                                   {0, 0, -1, -1, -1, -1},
                                                   {1, 1, 1, 0, 0, 0},
                                                   {2, 2, 2, 2, 1, 1},
                                                   {3, 3, 3, 3, 3, 2}}};

/// `lanes_of` reads one of the tables above.
template <class Reader>
HWY_INLINE Eight lagrange_shares(const Eight& offset, Reader lanes_of) {
  const auto factor = [&](std::size_t k) HWY_ATTR { return offset - lanes_of(roots[k]); };
  return (factor(0) * factor(1)) * (factor(2) * factor(3)) * (factor(4) * lanes_of(scales));
}

/// A one-sided stencil of high order is unstable, so in the two outer cells a step is shared by two nodes.
HWY_INLINE Eight linear_shares(const Eight& offset, const Eight& place) {
  return (Eight::all(1) - (offset - place).abs()).at_least(0);
}

/// Where a batch of steps lands along one axis.
struct Landings {
  Batch firsts;   ///< The first node of each stencil.
  Batch offsets;  ///< From its third.

  void find(const GridAxis& axis, std::size_t place, const double* steps, std::size_t count) {
    const auto here = static_cast<double>(place);
    const auto last = static_cast<double>(axis.size - 1);
    const double inverse_spacing = 1 / axis.spacing();
    if (count < steps_at_once) {
      std::fill(std::copy_n(steps, count, offsets.begin()), offsets.end(), 0);
      steps = offsets.data();
    }
    for (std::size_t j = 0; j < steps_at_once; j += width) {
      const Eight step = Eight::load(steps + j) * inverse_spacing;
      const Eight move =
          Eight::if_less(Eight::all(-here), step, step.at_most(last - here), Eight::all(-here));
      const Eight first = (move + (here - 2)).at_least(0).at_most(last - 5).floor();
      first.store(&firsts[j]);
      (move + (Eight::all(here - 2) - first)).store(&offsets[j]);
    }
  }

  HWY_INLINE std::size_t first(std::size_t j) const {
    return static_cast<unsigned>(static_cast<int>(firsts[j]));
  }

  HWY_INLINE Eight shares_of_step(std::size_t j) const {
    const auto lanes_of = [](const Lanes& table) HWY_ATTR { return Eight::load(table.data()); };
    const Eight offset = Eight::all(offsets[j]);
    return std::abs(offsets[j] - 0.5) <= 0.5 ? lagrange_shares(offset, lanes_of)
                                             : linear_shares(offset, lanes_of(places));
  }

  /// Of eight steps from j on.
  HWY_INLINE Eight shares_of_node(std::size_t s, std::size_t j) const {
    const auto lanes_of = [s](const Lanes& table) HWY_ATTR { return Eight::all(table[s]); };
    const Eight offset = Eight::load(&offsets[j]);
    return Eight::if_less(Eight::all(0.5), (offset - 0.5).abs(), linear_shares(offset, lanes_of(places)),
                          lagrange_shares(offset, lanes_of));
  }
};

// Stencils that begin at different nodes of the first axis are summed apart. A vector that overlaps one just
// stored would have to wait for it.
template <std::size_t lines>
void share_among_lines(const ChainGrid& grid, std::size_t node, const Steps& steps,
                       std::span<double> shares) {
  const std::size_t length = grid[0].size;
  const std::size_t depth = grid[1].size;
  thread_local simd::AlignedVector<double> space;
  space.assign(length * depth * width, 0);
  double* const sums = space.data();
  Landings along;
  Landings across{};
  std::array<Batch, lines> weights{};
  for (std::size_t done = 0; done < steps.probabilities.size(); done += steps_at_once) {
    const std::size_t count = std::min(steps_at_once, steps.probabilities.size() - done);
    along.find(grid[0], node % length, steps.along[0] + done, count);
    std::copy_n(&steps.probabilities[done], count, weights[0].begin());
    if constexpr (lines > 1) {
      across.find(grid[1], node / length, steps.along[1] + done, count);
      for (std::size_t j = 0; j < count; j += width) {
        const Eight probabilities = Eight::load(&weights[0][j]);
#pragma GCC unroll 6
        for (std::size_t s = 0; s < lines; ++s)
          (across.shares_of_node(s, j) * probabilities).store(&weights[s][j]);
      }
    }
    for (std::size_t j = 0; j < count; ++j) {
      const Eight within_line = along.shares_of_step(j);
      double* const sum = sums + (along.first(j) * depth + across.first(j)) * width;
#pragma GCC unroll 6
      for (std::size_t s = 0; s < lines; ++s)
        Eight::load(sum + s * width).plus(Eight::all(weights[s][j]), within_line).store(sum + s * width);
    }
  }
  std::ranges::fill(shares, 0);
  for (std::size_t first = 0; first + stencil <= length; ++first) {
    for (std::size_t line = 0; line < depth; ++line) {
      double* const target = &shares[line * length + first];
      std::transform(target, target + stencil, sums + (first * depth + line) * width, target, std::plus<>());
    }
  }
}

void share_steps_kernel(const ChainGrid& grid, std::size_t node, const Steps& steps,
                        std::span<double> shares) {
  (grid[1].size > 1 ? share_among_lines<stencil> : share_among_lines<1>)(grid, node, steps, shares);
}

}  // namespace etasweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep {

HWY_EXPORT(share_steps_kernel);

void share_steps(const ChainGrid& grid, std::size_t node, const Steps& steps, std::span<double> shares) {
  HWY_DYNAMIC_DISPATCH(share_steps_kernel)(grid, node, steps, shares);
}

}  // namespace etasweep
#endif
