// Adiabatic elimination. With scaling < 1 the trained w and biases reach their stationary law while R and Q
// stand still, and the first layer feels the average over that law.
#pragma once

#include <algorithm>
#include <memory>

#include "models/online/theory/forces.hpp"
#include "models/online/theory/notes.hpp"

namespace etasweep::online {

/// The student at one time. Its w and biases are means over their law.
struct Observation {
  OrderParameters mean;
  double eg = 0;
  double w_variance = 0;  ///< Of the first unit, like the next.
  double bias_variance = 0;
  std::vector<notes::Note> caveats;
};

/// It stands for an infinite bias.
inline constexpr double saturated_bias = 1000;

inline OrderParameters with_finite_biases(OrderParameters student) {
  for (double& bias : student.bias) bias = std::clamp(bias, -saturated_bias, saturated_bias);
  return student;
}

/// R and Q in a row: all that the law depends on.
inline std::vector<double> overlaps_of(const OrderParameters& state) {
  std::vector<double> overlaps(state.R.values().begin(), state.R.values().end());
  overlaps.insert(overlaps.end(), state.Q.values().begin(), state.Q.values().end());
  return overlaps;
}

class FastVariables {
 public:
  virtual ~FastVariables() = default;

  /// Finds the stationary law that the start leads to; false if there is none.
  virtual bool start(const OrderParameters& /*state*/) { return true; }

  /// Finds the stationary law at the R and Q of `state`; false if there is none on the branch.
  virtual bool settle(const OrderParameters& state) = 0;

  /// Moves along the branch to the law that was last settled; false if that is unstable.
  virtual bool keep() { return true; }

  /// Whether the law is one root among others, which it can `fall` into.
  virtual bool is_local() const { return false; }

  /// Finds the law that the one last kept falls into at this state, where its branch has ended; false if
  /// there is none.
  virtual bool fall(const OrderParameters& /*state*/) { return false; }

  /// Under the settled law, for scaling 0. Only pull and diffusion are sure to be filled.
  virtual const Forces& forces() = 0;

  /// The settled state, which for other scalings is all there is to the law.
  virtual const OrderParameters& point() const = 0;

  virtual Observation observe() = 0;

  /// The tightest tolerance of a curve that its rules are smooth enough for; 0 if it has none.
  virtual double tolerance() const { return 0; }

  /// The relative error of the settled law's forces, where that is above the tolerance.
  virtual double noise() const { return 0; }

  /// Why a function last returned false; null if none has.
  notes::Note failure() const { return failure_; }

 protected:
  bool fail(notes::Note reason) {
    failure_ = reason;
    return false;
  }

 private:
  notes::Note failure_ = nullptr;
};

/// For w alone, whose moments obey linear equations. The arguments of each of these must outlive it.
std::unique_ptr<FastVariables> fluctuating_weights(const Setup& setup, const Symmetry& symmetry,
                                                   StopToken stop);

/// The exact law under scaling 0 of one bias, two biases, or a bias and its w.
std::unique_ptr<FastVariables> fast_chain(const Setup& setup, StopToken stop);

/// The same by a transfer operator, however narrow the law is.
std::unique_ptr<FastVariables> law_on_grid(const Setup& setup, StopToken stop);

/// For the other cases, where the law is the root of a nonlinear equation: a point for scaling > 0, and a
/// Gaussian for scaling 0.
std::unique_ptr<FastVariables> relaxed_variables(const Setup& setup, StopToken stop);

}  // namespace etasweep::online
