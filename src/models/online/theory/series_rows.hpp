// The Hermite series of an activation at many means, as a row of coefficients for each. They are smooth in
// the mean, so where there are more means than that needs, they are interpolated.
#pragma once

#include "models/activations/hermite_series.hpp"
#include "numerics/row_table.hpp"

namespace etasweep::online {

class SeriesRows {
 public:
  /// So many means are taken together, which keeps their series in the cache.
  static constexpr std::size_t means_at_once = 64;

  /// `means` are all that it is to be asked for. With eight terms or more, their squares add up to ⟨g²⟩.
  void prepare(const Activation& g, double width, std::size_t terms, std::span<const double> means);

  /// For up to means_at_once of those.
  void expand(std::size_t first, std::size_t count);

  /// Padded with zeros.
  View rows() const { return rows_.view().row_range(0, count_); }

 private:
  void compute(std::span<const double> means, MutableView rows);

  HermiteSeries series_;
  std::vector<double> means_;
  AlignedRows rows_;
  std::size_t count_ = 0;

  bool is_tabulated_ = false;
  RowTable table_;
  double reach_ = 0;                    ///< Beyond this mean g is as good as straight,
  std::array<double, 2> far_slopes_{};  ///< with these slopes below and above.
};

}  // namespace etasweep::online
