// An adaptive solver of ordinary differential equations, for tolerances near the rounding error.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/parameter.hpp"
#include "core/stop.hpp"
#include "numerics/backward_differences.hpp"
#include "numerics/dop853_tableau.hpp"
#include "numerics/step_trend.hpp"

namespace etasweep {

struct OdeOptions {
  double start_time = 0;

  /// The relative error of an explicit step. Near a fixed point it is the remaining distance that matters, so
  /// once a step moves the state by less than 3% the bound falls in proportion, down to `resting_tolerance`.
  double tolerance = 1e-12;
  double resting_tolerance = 1e-14;  ///< Also the absolute tolerance.

  /// The error of an implicit step, in units of `resting_tolerance`.
  double implicit_allowance = 10;

  /// A noisy derivative may raise the tolerances, tenfold at a time, until this is reached.
  double loosest_tolerance = 0;

  /// A component smaller than this is held to the error that one of this size may have.
  double least_size = 0;

  /// At this interval of explicit steps, the solver looks for noise and rest, and considers the implicit
  /// method.
  std::uint64_t steps_between_reviews = 100;

  std::uint64_t max_evaluations = 5'000'000;
  bool may_rest = true;  ///< False if a solution that stands still may move again later.
  StopToken stop;
};

/// Starts with DOP853, and changes to backward differences while those are cheaper, as they are for a stiff
/// system. The steps do not depend on the times that are asked for.
/// (Odeint has no explicit method of this order with an interpolant, nor a way to refuse a point.)
class OdeSolver : private OdeSystem {
 public:
  OdeSolver(OdeSystem& system, std::vector<double> start, const OdeOptions& options);

  /// False if the solution cannot be continued: it is singular or undefined, or the evaluations are spent.
  /// A pole that lies well before the `wanted` time is not approached to the last digit.
  bool step(double wanted = infinity);

  /// Steps until `t` is reached, and interpolates. `t` may not lie before the latest step.
  bool solve_at(double t, std::vector<double>& y);

  /// The end of the latest step: infinite once the solution has come to rest.
  double time() const { return t_; }
  const std::vector<double>& state() const { return y_; }

  /// Over the latest step, or at the start before there is one.
  std::vector<double> mean_slope() const;

  std::uint64_t evaluations() const { return evaluations_; }
  bool is_spent() const { return evaluations_ >= options_.max_evaluations; }

 private:
  using Vector = std::vector<double>;

  /// The system's, counted and checked.
  bool derivative(double t, std::span<const double> y, std::span<double> slope) override;
  bool knows_jacobian() const override { return system_.knows_jacobian(); }
  Matrix latest_jacobian() const override { return system_.latest_jacobian(); }

  void combine_stages(const dop853::Weights& weights, std::size_t count, Vector& sum) const;
  bool compute_stage(std::size_t stage, double t, const Vector& y, double h);
  double scaled_norm(const Vector& error, double relative, double absolute) const;

  /// These leave the result in trial_, and return the error in units of the tolerance: NaN if undefined.
  double explicit_step(double h);
  double implicit_step(double h);
  double implicit_tolerance() const;

  bool commit(double h);
  void plan_next_step(double h, double factor, bool was_rejected);
  bool runs_into_pole(double wanted);

  void renew_slope();
  void estimate_fastest_rate();
  void consider_implicit_method();
  void restart_implicit_method();
  void choose_method();
  bool leave_implicit_method();
  void review_progress();
  bool stands_still() const;
  bool interpolate(double t, Vector& y);

  OdeSystem& system_;
  OdeOptions options_;
  std::uint64_t evaluations_ = 0;
  std::uint64_t steps_ = 0;
  bool defined_ = true;
  double noise_ = 0;  ///< At the start of the step.

  double t_ = 0;
  double previous_t_ = 0;
  double h_ = 0;  ///< The size of the next step.
  StepTrend trend_;
  double undefined_t_ = 0;  ///< The end of the latest attempt that left the system's domain.
  Vector y_, previous_y_, trial_, error_;
  std::array<Vector, dop853::stages> stages_;
  std::array<Vector, 4> interpolant_;
  bool has_interpolant_ = false;

  double progress_ = 0;  ///< Since the latest review, in explicit steps; like the next.
  double rejected_ = 0;
  double undefined_ = 0;  ///< The attempts since then that left the system's domain.
  double reviewed_t_ = 0;
  Vector reviewed_y_;
  Vector fastest_mode_;
  double fastest_rate_ = 0;

  std::optional<BackwardDifferences> implicit_;
  double explicit_h_ = 0;           ///< The explicit step at the change of method.
  bool has_been_implicit_ = false;  ///< Since the latest review.
  bool has_jumped_ = false;         ///< The latest step crossed a jump.
};

}  // namespace etasweep
