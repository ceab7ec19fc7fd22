// The equations of motion as N → ∞ (Endres and Riegler, eqs. 4 and 6), with η = eta_at(α) and λ =
// weight_decay:
//
//     dR_in/dα = η (⟨δ_i y_n⟩ − λ R_in)
//     dQ_ik/dα = η (⟨δ_i x_k⟩ + ⟨δ_k x_i⟩ − 2λ Q_ik) + η² ⟨δ_i δ_k⟩
//
// and under slow scaling dw_i/dα = eta_w (⟨g_i e⟩ − weight_decay_w w_i) and dbias_i/dα = eta_bias ⟨δ_i⟩.
#pragma once

#include <optional>

#include "models/online/theory/fast_variables.hpp"
#include "models/online/theory/geometry.hpp"
#include "numerics/ode.hpp"

namespace etasweep::online {

/// One component of the flow's state.
struct Coordinate {
  enum class Kind : std::uint8_t { R, Q, w, bias };

  Kind kind;
  std::size_t unit;
  std::size_t other = 0;  ///< The teacher's unit for R, and a student's unit up to `unit` for Q.
};

class Flow final : public OdeSystem {
 public:
  /// `setup` must outlive the flow.
  Flow(const Setup& setup, StopToken stop);

  const std::vector<Coordinate>& coordinates() const { return coordinates_; }

  std::vector<double> coordinates_of(OrderParameters state) const;

  /// Variables that are not coordinates are as at the start.
  const OrderParameters& order_parameters(std::span<const double> y);

  /// Keeps units that are interchangeable at the start exactly so. Rounding would part them in the end.
  void preserve_symmetry();

  /// The state at setup.start; nothing if the fast variables have no stationary law there.
  std::optional<std::vector<double>> start();

  bool derivative(double alpha, std::span<const double> y, std::span<double> slope) override;
  bool accept() override;

  std::optional<Observation> observe(std::span<const double> y);

  /// Tolerances that the accuracy of the averages allows, and a bound on the work.
  OdeOptions options() const;

 private:
  const Forces& slow_forces();
  void load(std::span<const double> y, double margin);

  const Setup& setup_;
  StopToken stop_;
  std::vector<Coordinate> coordinates_;
  std::vector<Coordinate> sources_;  ///< For each coordinate, the one whose equation it follows.
  OverlapRepair repair_;
  bool repairs_;  ///< Whether the flow acts on the repaired state, and draws the state towards that.
  OrderParameters state_;
  Fields fields_;
  Forces forces_;
  std::unique_ptr<FastVariables> fast_;
};

/// About how long one evaluation of the flow takes.
double seconds_per_derivative(const Setup& setup);

}  // namespace etasweep::online
