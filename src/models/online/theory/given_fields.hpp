// The law of all fields given one or two of the student's, at the nodes of a rule over those. The others are
// then still normal.
#pragma once

#include "models/activations/normal_rule.hpp"
#include "models/online/setup.hpp"

namespace etasweep::online {

class GivenFields {
 public:
  explicit GivenFields(const Setup& setup) : setup_(setup) {}

  /// Finds the widths and correlations given the fields i and k, as the next two also do.
  void condition(const Fields& fields, std::size_t i, std::size_t k);

  /// An even integrand is the same when all fields change their signs, and takes half the nodes.
  enum class Parity { none, even };

  /// Places the nodes over the fields i and k, which may be one.
  void place(const Fields& fields, std::size_t i, std::size_t k, double fineness,
             Parity parity = Parity::none);

  /// The same for an integrand that is a polynomial of this degree.
  void place_exactly(const Fields& fields, std::size_t i, std::size_t k, double degree);

  /// Drops the nodes whose weight is below this fraction of the largest.
  void prune(double fraction);

  /// The mean of a field at each of `means.size()` nodes from `first` on.
  void find_means(std::size_t a, std::size_t first, std::span<double> means) const;

  double width(std::size_t a) const { return widths_[a]; }
  double correlation(std::size_t a, std::size_t b) const;
  const Matrix& covariance() const { return covariance_; }

  /// The length that the Hermite series of some fields need for their covariances.
  std::size_t terms_for(std::span<const std::size_t> chosen) const;

  std::vector<double> weights;  ///< Of the nodes. The caller may multiply them by a part of the integrand.

 private:
  /// Joins the outer rule to the inner one, which `fit_inner(j)` may change at each node j.
  template <class Fit>
  void join_rules(std::size_t k, Fit fit_inner);

  const Setup& setup_;
  std::vector<double> centres_;
  std::array<std::vector<double>, 2> gains_;  ///< Of each field, on the two whitened variables.
  std::array<std::vector<double>, 2> nodes_;
  Matrix covariance_;
  std::vector<double> widths_;
  NormalRule outer_, inner_;
};

}  // namespace etasweep::online
