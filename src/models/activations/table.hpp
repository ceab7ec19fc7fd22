// A function as polynomial pieces, which vector code evaluates at a cost that does not depend on the
// function.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "simd/rows.hpp"

namespace etasweep {

/// Cell c is centred on c·spacing − range. Kinks cut cells in two, so x lies in the piece whose number is
/// that of its cell plus that of the kinks below it.
struct PieceTable {
  static constexpr double range = 32;
  static constexpr std::size_t terms = 8;

  double spacing = 0;  ///< A power of two.
  std::vector<double> kinks;
  simd::AlignedVector<double> coefficients;  ///< For each piece, of the powers of x less its cell's centre.

  /// The function and its first two derivatives where |x| ≥ range.
  std::function<std::array<double, 3>(double)> beyond;
};

/// As Activation::apply.
void apply_table(const PieceTable& table, std::span<const double> x, double* value, double* slope,
                 double* curvature);

}  // namespace etasweep
