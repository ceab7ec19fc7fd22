#include "models/online/theory/series_rows.hpp"

#include <algorithm>
#include <cmath>

namespace etasweep::online {

void SeriesRows::compute(std::span<const double> means, MutableView rows) {
  for (std::size_t first = 0; first < means.size(); first += means_at_once) {
    const std::size_t count = std::min(means_at_once, means.size() - first);
    series_.expand(means.subspan(first, count));
    for (std::size_t n = 0; n < series_.terms(); ++n) {
      const std::span<const double> term = series_.term(n);
      for (std::size_t j = 0; j < count; ++j) rows[first + j][n] = term[j];
    }
  }
}

void SeriesRows::prepare(const Activation& g, double width, std::size_t terms,
                         std::span<const double> means) {
  series_.prepare(g, width, terms);
  means_.assign(means.begin(), means.end());
  rows_.reset(std::min(means_at_once, means.size()), series_.terms());
  is_tabulated_ = width > 0 && !g.is_polynomial && means.size() > means_at_once;
  if (!is_tabulated_) return;

  reach_ = g.core + (normal_radius(g) + 0.5) * width;
  const auto [least, most] = std::ranges::minmax(means);
  const double from = std::clamp(least, -reach_, reach_);
  const double to = std::clamp(most, -reach_, reach_);
  const double spacing = spacing_of_means(g, width);
  is_tabulated_ = RowTable::rows_for(from, to, spacing) < 0.8 * static_cast<double>(means.size());
  if (!is_tabulated_) return;
  table_.cover(from, to, spacing, series_.terms());
  compute(table_.places(), table_.rows());
  far_slopes_ = {g.at(from)[1], g.at(to)[1]};
}

void SeriesRows::expand(std::size_t first, std::size_t count) {
  count_ = count;
  const std::span<const double> means = std::span(means_).subspan(first, count);
  if (!is_tabulated_) return compute(means, rows_.view());
  std::array<double, means_at_once> within;
  std::ranges::transform(means, within.begin(),
                         [&](double mean) { return std::clamp(mean, -reach_, reach_); });
  table_.interpolate(std::span(within).first(count), rows_.view());
  for (std::size_t j = 0; j < count; ++j) {
    if (means[j] != within[j])
      rows_.view()[j][0] += far_slopes_[means[j] > 0 ? 1 : 0] * (means[j] - within[j]);
  }
}

}  // namespace etasweep::online
