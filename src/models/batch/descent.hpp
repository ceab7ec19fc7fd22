// Gradient descent along one eigenvector of B, in closed form.
//
// For the eigenvalue xi let a = xi + lambda. The distance from the fixed point shrinks to r(t) of its start,
//
//     r(t+1) = (1 + mu - eta a) r(t) - mu r(t-1),    r(0) = r(-1) = 1,
//
// which without momentum mu is (1 - eta a)^t. The weight is f(t) = (1 - r(t)) / a times its drive.
#pragma once

#include <span>
#include <vector>

namespace etasweep::batch {

struct Descent {
  double eta = 0;
  double decay = 0;     ///< lambda
  double momentum = 0;  ///< mu

  /// A mode diverges if eta a exceeds this.
  double limit() const { return 2 * (1 + momentum); }
  double margin(double xi) const { return limit() - eta * (xi + decay); }

  /// The time until which momentum makes the modes between these eigenvalues swing; 0 if none does.
  double ringing_time(double lowest, double highest) const;
};

/// The larger root z of z^2 - (1 + mu - eta a) z + mu = 0.
struct Root {
  /// `margin` is Descent::margin(xi), which the caller may know more accurately.
  Root(const Descent& descent, double xi, double margin);

  double log_size = 0;    ///< ln |z|
  double split = 0;       ///< Half the distance between the two roots, over |z|.
  double angle = 0;       ///< Of z or -z, whichever is less; 0 unless the roots are complex.
  bool negative = false;  ///< Whether Re z < 0, so that the mode alternates in sign.

  bool oscillates() const { return angle > 0; }
  double phase() const;  ///< arg z, from 0 to pi.
};

/// What Modes holds, for a kernel to read.
struct ModeArrays {
  std::span<const double> xi;
  const double* inverse = nullptr;    ///< 1 / a
  const double* remaining = nullptr;  ///< r
  const double* learnt = nullptr;     ///< 1 - r
  double decay = 0;
};

/// Many modes, evaluated together at any time. All keep their relative accuracy at small eta a t.
class Modes {
 public:
  explicit Modes(const Descent& descent) : descent_(descent) {}

  /// Removes all modes, and makes room for `expected` new ones.
  void clear(std::size_t expected);
  void add(double xi, double margin);
  std::size_t size() const { return xi_.size(); }
  const std::vector<double>& xi() const { return xi_; }

  /// Sets what the next three return. For t = inf that is the fixed point, whether it is stable or not.
  void evaluate(double t);

  /// Moves on from t to t + 1 by the recurrence, which is far quicker than `evaluate`, but gathers rounding
  /// errors. Only with momentum.
  void advance();

  double response(std::size_t k) const { return learnt_[k] * inverse_[k]; }  ///< f(t)

  /// 1 - xi f(t), the share of a label that is not fitted, is final_misfit + transient.
  double transient(std::size_t k) const { return xi_[k] * inverse_[k] * remaining_[k]; }
  double final_misfit(std::size_t k) const { return descent_.decay * inverse_[k]; }

  /// f(t+1) - f(t) at the time last evaluated, without cancellation.
  double step(std::size_t k) const;

  ModeArrays arrays() const {
    return {xi_, inverse_.data(), remaining_.data(), learnt_.data(), descent_.decay};
  }

 private:
  void evaluate_with_momentum(std::size_t k, double t);

  Descent descent_;
  std::vector<double> xi_;
  std::vector<double> inverse_;    // 1 / a
  std::vector<double> log_size_;   // Of each root
  std::vector<double> sign_;       // Of each root
  std::vector<Root> roots_;        // With momentum only, as is velocity_
  std::vector<double> remaining_;  // r
  std::vector<double> learnt_;     // 1 - r
  std::vector<double> velocity_;   // (f(t+1) - f(t)) / eta
};

}  // namespace etasweep::batch
