// Interpolation of a function by one polynomial, which also tells whether the function is smooth there.
#pragma once

#include <array>
#include <functional>

namespace etasweep {

class PolynomialFit {
 public:
  static constexpr std::size_t terms = 8;
  using Function = std::function<double(double)>;

  /// Interpolates at Chebyshev's nodes, which lie inside the interval.
  PolynomialFit(const Function& function, double from, double to);

  /// The coefficients of the powers of x − centre.
  std::array<double, terms> about(double centre) const;

  /// The largest departure from the function, between the nodes and at both ends. NaN if a value is not
  /// finite.
  double error(const Function& function) const;

  /// The largest departure inside the interval, at even steps of at most `spacing`.
  double error(const Function& function, double spacing) const;

  /// The largest magnitude at a node.
  double size() const { return size_; }

 private:
  double miss_at(const Function& function, double x) const;

  double from_;
  double to_;
  double size_ = 0;
  std::array<long double, terms> powers_{};  ///< Of the variable that runs from −1 to 1.
};

}  // namespace etasweep
