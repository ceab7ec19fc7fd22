// The resting point of a flow dx/dt = F(x), found by following the flow and kept track of as F changes.
#pragma once

#include <functional>

#include "core/parameter.hpp"
#include "numerics/ode.hpp"

namespace etasweep {

class Equilibrium {
 public:
  struct Limits {
    std::uint64_t evaluations = 50'000;

    /// A state that is larger than this, and keeps growing as a power of time, is taken to do so for ever.
    double drift = infinity;

    /// How long some modes take, if they are so slow that differences may not tell whether they are stable.
    double slowest_time = 0;
  };

  /// The flow's rates should be at most of order 1. It must not depend on t, and must outlive this.
  Equilibrium(OdeSystem& flow, StopToken stop, Limits limits) : flow_(flow), stop_(stop), limits_(limits) {}

  enum class Outcome { stable, unstable, none };

  /// Whether to break off a search that has come to this time and point.
  using Goal = std::function<bool(double, const std::vector<double>&)>;

  /// Follows the flow from `start` to its end, which is unstable only if the start lies on a set, such as one
  /// of symmetric states, that the flow does not leave. If there is no end, point() is as far as it came.
  Outcome find(std::vector<double> start, const Goal& is_far_enough = {});

  /// Solves F = 0 anew after F has changed, near the point that was last kept. False if there is no such
  /// root. On success, the flow's latest evaluation was at point(). `setting` is what F has changed with, if
  /// that is known: the root is then predicted from those that were kept.
  bool follow(std::span<const double> setting = {});

  /// Makes point() the one that `follow` starts from, unless it is unstable.
  bool keep();

  const std::vector<double>& point() const { return x_; }
  const std::vector<double>& kept_point() const { return kept_.back().x; }

  /// The least rate of decay that is not neutral, near the point that was last kept; 0 if there is none.
  double slowest_rate() const { return slowest_rate_; }

  /// Whether the latest search ended for want of evaluations.
  bool is_spent() const { return is_spent_; }

  /// Whether it ended where the solver could take no further step, for that or any other reason.
  bool is_stuck() const { return is_stuck_; }

  /// Whether it left off where the state was growing as a power of time.
  bool is_drifting() const { return drifted_ >= 4; }

 private:
  struct Root {
    std::vector<double> setting;
    std::vector<double> x;
  };

  std::vector<double> predicted() const;
  bool is_surely_stable() const;
  bool solve(const std::vector<double>& guess, Matrix jacobian, double reach);

  OdeSystem& flow_;
  StopToken stop_;
  Limits limits_;
  bool is_spent_ = false;
  bool is_stuck_ = false;
  int drifted_ = 0;  ///< For so many doublings of time in a row.
  std::vector<double> x_;
  std::vector<double> residual_;
  std::vector<double> setting_;
  std::vector<Root> kept_;           ///< The latest few, in their order.
  std::vector<double> before_last_;  ///< The root kept before the latest, on the same branch.
  Root checked_;                     ///< Where the Jacobian was last taken.
  Matrix jacobian_;
  bool has_neutral_mode_ = false;
  double slowest_rate_ = 0;
  double margin_ = 0;  ///< That, over the largest rate.
};

}  // namespace etasweep
