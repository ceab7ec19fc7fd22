// The covariance C of the inputs, and the edges of the spectrum of B = X^T X / N that follow from it.
#pragma once

#include <cmath>
#include <compare>
#include <complex>
#include <span>
#include <vector>

namespace etasweep::batch {

/// C is diagonal, with eigenvalue k proportional to (u + offset)^-exponent at u = (k - 1/2)/N, and mean 1.
struct Covariance {
  double exponent = 0;
  double offset = 1;

  auto operator<=>(const Covariance&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
  bool isotropic() const { return exponent == 0; }

  /// The largest eigenvalue over the smallest, for N -> inf.
  double condition() const { return std::pow(1 + 1 / offset, exponent); }

  /// The eigenvalues at finite N, falling.
  std::vector<double> eigenvalues(std::size_t N) const;
};

/// The distribution of the eigenvalues c of an anisotropic C for N -> inf.
class Population {
 public:
  struct Sample {
    double c = 0;
    double weight = 0;
  };

  explicit Population(const Covariance& covariance);

  double largest() const { return eigenvalue_at(first_); }
  double smallest() const { return eigenvalue_at(last_); }

  /// A rule for averages <f(c)> that is good to rounding for a rational f with these poles, and perhaps 0.
  std::vector<Sample> rule(std::initializer_list<std::complex<double>> poles) const;

 private:
  // The variable of integration is s = ln(u + offset), from first_ to last_.
  double eigenvalue_at(double s) const { return scale_ * std::exp(-exponent_ * s); }
  void add_panels(double from, double to, std::span<const std::complex<double>> poles,
                  std::vector<Sample>& samples) const;

  double exponent_;
  double first_;
  double last_;
  double scale_ = 1;
};

/// An end of the non-zero spectrum of B for N -> inf: a turning point of xi(w) = w (alpha + <c / (w - c)>),
/// the map that solves the generalised Marchenko-Pastur equation (Silverstein and Choi 1995).
struct Edge {
  double xi = 0;
  double w = 0;
};

struct Support {
  Edge lower;
  Edge upper;
  double width = 0;        ///< upper.xi - lower.xi.
  double fluctuation = 0;  ///< The top eigenvalue is about upper.xi + fluctuation N^(-2/3) TW1.
  double unseen = 0;       ///< The share of the trace of C that lies in the null space of B.
};

Support support_of(double alpha, const Covariance& covariance);

}  // namespace etasweep::batch
