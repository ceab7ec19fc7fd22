// The fixed point that learning reaches where the student cannot simply equal its teacher: it has another
// size or activation, or there is noise or decay. It is found at a gentle rate, and followed as the rate
// rises.
#pragma once

#include <map>

#include "models/online/theory/whole_jacobian.hpp"
#include "numerics/equilibrium.hpp"

namespace etasweep::online {

class FixedPoint {
 public:
  /// No two overlaps of a scattered start are alike, as in a real run. A symmetric one costs far less, but
  /// can only tell of a stable point with an error, or a drift, that has its symmetry.
  enum class Start { symmetric, scattered };

  /// The gentle rate is `pace` times one that suits a student like the teacher.
  FixedPoint(const Setup& setup, Start start, double pace, StopToken stop);

  /// Gentle learning reaches a student without an error, or a fixed point with one. Or it lengthens as a
  /// power of time, meets a singularity while it is short, finds no rest in another way, or has spent the
  /// work that it may take.
  enum class Kind { perfect, imperfect, drifting, singular, none, unknown };

  /// The functions below need it to have found something.
  Kind find();

  notes::Note fast_failure() const { return flow_.fast_failure(); }

  OrderParameters student() const;

  /// After `critical_rate`, they include those of the way there.
  const std::vector<notes::Note>& caveats() const { return gentle_.caveats; }

  struct Growth {
    bool is_stable = false;
    bool is_spent = false;
    double rate = not_a_number;  ///< The top mode, or without a fixed point the growth of ln eg.
    std::vector<double> modes;   ///< The real parts of the eigenvalues.
  };

  /// The rate at which the fixed point turns unstable, folds or leaves for infinity.
  double critical_rate();

  /// At the fixed point for `eta`. From the critical rate on, it is where learning goes when the rate jumps
  /// there from the gentle one.
  Growth growth_at(double eta);

 private:
  using Path = std::vector<std::pair<double, std::vector<double>>>;  ///< Times and states.

  const OrderParameters& start_for(double eta);
  bool keeps_symmetry(const Path& path);

  /// Of the flow of all order parameters, at a point of a flow that may have fewer.
  Matrix whole_jacobian(Flow& flow, std::span<const double> y, double eta, Differences differences);

  Start start_;
  Setup setup_;  ///< With the gentle rate and the typical start.
  Symmetry symmetry_;
  StopToken stop_;
  Flow flow_;
  WholeJacobian whole_;
  Equilibrium equilibrium_;
  Observation gentle_;
  std::optional<double> critical_rate_;
  std::map<double, OrderParameters> branch_;  ///< Stable points on the way there, by their rates.
};

}  // namespace etasweep::online
