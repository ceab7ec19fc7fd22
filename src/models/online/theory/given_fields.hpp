// The law of all fields given one or two of the student's, at the nodes of a rule over those. The others are
// then still normal, and their activations are expanded in Hermite series.
#pragma once

#include "models/activations/hermite_series.hpp"
#include "models/online/setup.hpp"

namespace etasweep::online {

class GivenFields {
 public:
  explicit GivenFields(const Setup& setup) : setup_(setup), series_(setup.K + setup.M) {}

  /// Places the nodes over the fields i and k, which may be one.
  void place(const Fields& fields, std::size_t i, std::size_t k, double fineness);

  /// Drops the nodes whose weight is below this fraction of the largest.
  void prune(double fraction);

  /// The mean of a field at each of `means.size()` nodes from `first` on.
  void find_means(std::size_t a, std::size_t first, std::span<double> means) const;

  double width(std::size_t a) const { return widths_[a]; }
  double correlation(std::size_t a, std::size_t b) const;
  const Matrix& covariance() const { return covariance_; }

  /// Gets the series of some fields ready, with at least `least_terms` each.
  void prepare(std::span<const std::size_t> chosen, std::size_t least_terms = 1);

  /// Expands them at `count` nodes from `first` on.
  void expand(std::size_t first, std::size_t count);
  const HermiteSeries& series(std::size_t a) const { return series_[a]; }

  std::vector<double> weights;  ///< Of the nodes. The caller may multiply them by a part of the integrand.

 private:
  const Setup& setup_;
  std::vector<double> centres_;
  std::array<std::vector<double>, 2> gains_;  ///< Of each field, on the two whitened variables.
  std::array<std::vector<double>, 2> nodes_;
  Matrix covariance_;
  std::vector<double> widths_;
  std::vector<std::size_t> chosen_;
  std::vector<HermiteSeries> series_;
  std::vector<double> means_;
  NormalRule outer_, inner_;
};

}  // namespace etasweep::online
