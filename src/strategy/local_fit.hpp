// A polynomial through the sites of a window, by weighted least squares.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "strategy/line.hpp"

namespace etasweep::strategy {

/// Works in the polynomials that are orthogonal under the weights (Forsythe 1957), so that each coefficient
/// can be tested by itself.
class LocalFit {
 public:
  static constexpr int most_degree = 6;

  struct Window {
    double low = 0;
    double high = 1;
  };

  struct Value {
    double value = 0;
    double error = 0;

    double z() const { return value / error; }
  };

  /// Of the finite means, less `level`. With `logistic` it is of their logits, by maximum likelihood. The
  /// degree is lowered to what the sites can fix.
  LocalFit(const Line& line, Window window, int degree, double level = 0, bool logistic = false);

  /// Drops the higher terms, which leaves the fit of that degree.
  void lower_to(int degree) { degree_ = std::min(degree_, degree); }

  Window window() const { return window_; }
  std::size_t size() const { return terms_.size(); }
  double runs() const { return runs_; }

  /// The weighted mean of the sites' places.
  double centroid() const { return window_.low + shifts_[0] * (window_.high - window_.low); }

  /// The curve (order 0) or its slope (order 1).
  Value at(double u, int order) const;

  /// The z-score of one orthogonal polynomial's coefficient.
  double z_of_degree(int degree) const;

  /// The residuals' χ² as a normal deviate.
  double misfit() const { return misfit_; }

  /// Where the curve or its slope passes through 0 between two places, if it does.
  std::optional<double> root(int order, double from, double to) const;

  /// Where the curve is lowest, unless that is at an end of the window.
  std::optional<double> lowest() const;

  /// The first place on the way from the root to `limit` at which it is `z` errors from 0 (Fieller).
  std::optional<double> bound(int order, double root, double limit, double z) const;

  /// Where two straight lines may meet at a minimum, within `z` errors, unless they fit clearly worse than
  /// the polynomial.
  std::optional<Window> kink(double z) const;

 private:
  using Basis = std::array<double, most_degree + 1>;

  struct Term {
    double u = 0;
    double y = 0;
    double weight = 0;  // One over the variance of y.
    Basis basis{};
  };

  void solve();
  void solve_logistic(const std::vector<const Site*>& sites, double level);
  Basis basis_at(double u, int order) const;
  double curve(const Basis& basis) const;
  double scaled(double u) const { return (u - window_.low) / (window_.high - window_.low); }

  Window window_;
  int degree_;
  bool shared_noise_;
  std::vector<Term> terms_;
  Basis shifts_{};
  Basis norms_{};
  Basis coefficients_{};
  double runs_ = 0;
  double chi2_ = 0;
  double misfit_ = 0;
};

}  // namespace etasweep::strategy
