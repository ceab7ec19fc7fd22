// The factor on the learning rate at each time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formula/formula.hpp"

namespace etasweep {

/// The parameter `schedule`: a formula in the time and the point's numbers. An object serves one thread at a
/// time.
class Schedule {
 public:
  /// Throws InputError if the text is no such formula.
  explicit Schedule(const Point& point, std::string time = "t");

  bool is_constant() const { return !formula_; }

  /// For the step from t to t + 1. Throws InputError if it is not finite.
  double operator()(double t) const { return formula_ ? evaluate(t) : constant_; }

 private:
  double evaluate(double t) const;

  std::string text_;
  std::string time_;
  std::optional<Formula> formula_;
  mutable std::vector<double> values_;  // The time comes first.
  double constant_ = 1;
};

}  // namespace etasweep
