#include "models/activations/table.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/activations/table.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using One = simd::HWY_NAMESPACE::Pack<1>;
using Outputs = std::array<double*, 3>;

HWY_NOINLINE void replace_beyond(const PieceTable& table, const double* x, const Outputs& outputs,
                                 std::size_t at) {
  for (std::size_t lane = 0; lane < One::lanes; ++lane) {
    if (std::abs(x[lane]) < PieceTable::range) continue;
    const std::array<double, 3> results = table.beyond(x[lane]);
    for (std::size_t order = 0; order < 3 && outputs[order] != nullptr; ++order)
      outputs[order][at + lane] = results[order];
  }
}

/// For a whole number of vectors, and the derivatives up to `Order`.
template <std::size_t Order>
HWY_NOINLINE void evaluate_pieces(const PieceTable& table, std::span<const double> all, Outputs outputs) {
  const double rounder = 0x1.8p52 * table.spacing;  // Adding it leaves the cell's number in the low bits.
  const double* const pieces = table.coefficients.data();
  const One range = One::all(PieceTable::range);
  for (std::size_t at = 0; at < all.size(); at += One::lanes) {
    const One given = One::load(&all[at]);
    const One x = One::if_less(given.abs(), range, given);
    const One shifted = x + rounder;
    const One d = x - (shifted - rounder);
    One number = shifted + range;
    for (const double kink : table.kinks)
      number = number + One::if_less(One::all(kink), x, One::all(table.spacing));
    double numbers[One::lanes];
    number.store(numbers);

    One value = One::all(0);
    One slope = value;
    One half_curvature = value;
#pragma GCC unroll 4
    for (std::size_t pair = 1; pair <= PieceTable::terms / 2; ++pair) {
      const auto [lower, higher] = One::load_pairs([&](std::size_t lane) {
        const auto piece = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(numbers[lane]));
        return pieces + PieceTable::terms * (piece + 1) - 2 * pair;
      });
      for (const One& coefficient : {higher, lower}) {
        if constexpr (Order > 1) half_curvature = slope.plus(half_curvature, d);
        if constexpr (Order > 0) slope = value.plus(slope, d);
        value = coefficient.plus(value, d);
      }
    }
    value.store(outputs[0] + at);
    if constexpr (Order > 0) slope.store(outputs[1] + at);
    if constexpr (Order > 1) (half_curvature * 2.0).store(outputs[2] + at);
    if (hn::AllTrue(simd::HWY_NAMESPACE::DoubleTag(), hn::Lt(given.abs().part[0], range.part[0]))) continue;
    given.store(numbers);
    replace_beyond(table, numbers, outputs, at);
  }
}

void evaluate_table(const PieceTable& table, std::span<const double> x, Outputs outputs) {
  const auto evaluate = outputs[2] != nullptr   ? evaluate_pieces<2>
                        : outputs[1] != nullptr ? evaluate_pieces<1>
                                                : evaluate_pieces<0>;
  const std::size_t whole = x.size() / One::lanes * One::lanes;
  evaluate(table, x.first(whole), outputs);
  if (whole == x.size()) return;
  double tail[3][One::lanes] = {};
  std::copy(x.begin() + whole, x.end(), tail[0]);
  evaluate(table, {tail[0], One::lanes}, {tail[0], tail[1], tail[2]});
  for (std::size_t order = 0; order < 3 && outputs[order] != nullptr; ++order)
    std::copy_n(tail[order], x.size() - whole, outputs[order] + whole);
}

}  // namespace etasweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep {

HWY_EXPORT(evaluate_table);

void apply_table(const PieceTable& table, std::span<const double> x, double* value, double* slope,
                 double* curvature) {
  HWY_DYNAMIC_DISPATCH(evaluate_table)(table, x, {value, slope, curvature});
}

}  // namespace etasweep
#endif
