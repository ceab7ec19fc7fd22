// Smooth functions of one variable, tabulated together on an even grid. The bits are the same on every
// target.
#pragma once

#include <vector>

#include "numerics/view.hpp"

namespace etasweep {

/// Rows hold a multiple of this many values, and so whole vectors.
inline constexpr std::size_t row_granule = 8;

/// Rows of zeros, padded to whole granules. No vector of them straddles two cache lines.
class AlignedRows {
 public:
  void reset(std::size_t rows, std::size_t columns);

  std::size_t rows() const { return rows_; }
  MutableView view() { return {values_.data() + first_, rows_, columns_, columns_}; }
  View view() const { return {values_.data() + first_, rows_, columns_, columns_}; }

 private:
  std::vector<double> values_;
  std::size_t first_ = 0;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

/// Lagrange's polynomial through the ten nearest rows. At the frequency ω its error is 2.4·10⁻⁴ (ω
/// spacing)¹⁰.
class RowTable {
 public:
  /// About how many rows `cover` would take.
  static double rows_for(double from, double to, double spacing) { return (to - from) / spacing + 12; }

  /// Lays out rows for [from, to], at multiples of the spacing. The caller fills them.
  void cover(double from, double to, double spacing, std::size_t columns);

  std::span<const double> places() const { return places_; }
  MutableView rows() { return rows_.view(); }

  /// Fills a row of `values` for each x. One outside the covered range gets that of the nearer end.
  void interpolate(std::span<const double> x, MutableView values) const;

 private:
  double spacing_ = 1;
  std::vector<double> places_;
  AlignedRows rows_;
};

/// sums[n] += Σ_j weights[j] a(j, n) b(j, n), for a multiple of row_granule columns n.
void add_column_products(View a, View b, const double* weights, std::span<double> sums);

}  // namespace etasweep
