// An activation of a normal variable, expanded in Hermite polynomials. By Mehler's formula two such series
// give the average of a product at any correlation, at a cost in proportion to their length.
#pragma once

#include "models/activations/normal_rule.hpp"

namespace etasweep {

/// g(m + width·z) = Σ c_n He_n(z)/√n! for a standard normal z, at each of many means m.
class HermiteSeries {
 public:
  /// How many terms give an error of about 10⁻⁹ at a correlation near 1, unless g has kinks.
  static std::size_t terms_for(const Activation& g, double width);

  /// False if the width is too large for the rule and the terms that a series may have, at this correlation.
  static bool resolves(const Activation& g, double width, double correlation = 1);

  /// A polynomial gets the terms that it has, and the width 0 just one.
  void prepare(const Activation& g, double width, std::size_t terms);
  void expand(std::span<const double> means);

  /// c_n at each mean. The last few are enlarged to stand for all later ones, so that the series has the
  /// variance of g.
  std::span<const double> term(std::size_t n) const { return {&coefficients_[n * count_], count_}; }
  std::size_t terms() const { return terms_; }
  std::span<const double> variances() const { return variances_; }

  /// Adds to `sums`, at each mean, `factor` times the covariance with another series whose z has this
  /// correlation with its own.
  void add_covariances(const HermiteSeries& other, double correlation, double factor, double* sums) const;

 private:
  void take_out_kink(const Kink& kink, std::size_t j, double mean);
  void absorb_tails();

  const Activation* g_ = nullptr;
  double width_ = 0;
  std::size_t terms_ = 0;
  std::size_t count_ = 0;
  NormalRule rule_;
  std::vector<double> projection_;  ///< Terms by nodes.
  std::vector<double> samples_;     ///< Nodes by means: g less its value at the mean.
  std::vector<double> centres_;
  std::vector<double> coefficients_;  ///< Terms by means.
  std::vector<double> variances_;
  std::vector<double> tails_;
  std::vector<double> lasts_;
};

}  // namespace etasweep
