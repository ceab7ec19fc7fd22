#include "numerics/row_table.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/row_table.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::HWY_NAMESPACE {

using Granule = simd::HWY_NAMESPACE::Pack<row_granule / simd::HWY_NAMESPACE::vector_lanes>;

constexpr std::size_t stencil = 10;
using Shares = std::array<std::array<double, row_granule>, stencil>;

/// For places that are `offsets` beyond their stencil's fifth row.
HWY_INLINE void find_shares(const double* offsets, Shares& shares) {
  constexpr std::array<double, stencil> scales = {-1.0 / 362880, 1.0 / 40320, -1.0 / 10080, 1.0 / 4320,
                                                  -1.0 / 2880,   1.0 / 2880,  -1.0 / 4320,  1.0 / 10080,
                                                  -1.0 / 40320,  1.0 / 362880};
  const Granule t = Granule::load(offsets);
  Granule before = Granule::all(1);
  for (std::size_t s = 0; s < stencil; ++s) {
    (before * scales[s]).store(shares[s].data());
    before = before * (t + (4 - static_cast<double>(s)));
  }
  Granule after = Granule::all(1);
  for (std::size_t s = stencil; s-- > 0;) {
    (Granule::load(shares[s].data()) * after).store(shares[s].data());
    after = after * (t + (4 - static_cast<double>(s)));
  }
}

void interpolate_rows(View table, double origin, double spacing, std::span<const double> x,
                      MutableView values) {
  const auto last = static_cast<double>(table.rows - stencil);
  const double inverse_spacing = 1 / spacing;
  Shares shares;
  for (std::size_t done = 0; done < x.size(); done += row_granule) {
    const std::size_t count = std::min(row_granule, x.size() - done);
    std::array<double, row_granule> offsets{};
    std::array<const double*, row_granule> firsts{};
    for (std::size_t j = 0; j < count; ++j) {
      const double wanted = (x[done + j] - origin) * inverse_spacing - 4;
      const double place = wanted > 0 ? std::min(wanted, last) : 0;
      const auto row = static_cast<std::ptrdiff_t>(place);
      offsets[j] = place - static_cast<double>(row);
      firsts[j] = table[row].data();
    }
    find_shares(offsets.data(), shares);
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t n = 0; n < table.columns; n += row_granule) {
        Granule sum = Granule::all(0);
#pragma GCC unroll 10
        for (std::size_t s = 0; s < stencil; ++s)
          sum = sum.plus(Granule::all(shares[s][j]), Granule::load(firsts[j] + s * table.stride + n));
        sum.store(&values[done + j][n]);
      }
    }
  }
}

// Even and odd rows have sums of their own, so that one need not wait for the other.
void sum_column_products(View a, View b, const double* weights, std::span<double> sums) {
  for (std::size_t n = 0; n < sums.size(); n += row_granule) {
    const auto with_row = [&](const Granule& sum, std::size_t j) HWY_ATTR {
      return sum.plus(Granule::load(&a[j][n]) * weights[j], Granule::load(&b[j][n]));
    };
    Granule even = Granule::load(&sums[n]);
    Granule odd = Granule::all(0);
    for (std::size_t j = 0; j + 1 < a.rows; j += 2) {
      even = with_row(even, j);
      odd = with_row(odd, j + 1);
    }
    if (a.rows % 2 == 1) even = with_row(even, a.rows - 1);
    (even + odd).store(&sums[n]);
  }
}

}  // namespace etasweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep {

HWY_EXPORT(interpolate_rows);
HWY_EXPORT(sum_column_products);

void AlignedRows::reset(std::size_t rows, std::size_t columns) {
  rows_ = rows;
  columns_ = (columns + row_granule - 1) / row_granule * row_granule;
  values_.assign(rows_ * columns_ + row_granule, 0);
  void* first = values_.data();
  std::size_t room = values_.size() * sizeof(double);
  std::align(row_granule * sizeof(double), sizeof(double), first, room);
  first_ = values_.size() - room / sizeof(double);
}

void RowTable::cover(double from, double to, double spacing, std::size_t columns) {
  spacing_ = spacing;
  const double first = std::floor(from / spacing) - 4;
  places_.resize(static_cast<std::size_t>(std::ceil(to / spacing) + 6 - first));
  for (std::size_t j = 0; j < places_.size(); ++j) places_[j] = (first + static_cast<double>(j)) * spacing;
  rows_.reset(places_.size(), columns);
}

void RowTable::interpolate(std::span<const double> x, MutableView values) const {
  HWY_DYNAMIC_DISPATCH(interpolate_rows)(rows_.view(), places_[0], spacing_, x, values);
}

void add_column_products(View a, View b, const double* weights, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(sum_column_products)(a, b, weights, sums);
}

}  // namespace etasweep
#endif
