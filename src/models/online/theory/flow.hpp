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
#include "numerics/equilibrium.hpp"

namespace etasweep::online {

/// The flow among the states that have a symmetry, with one coordinate for each kind of order parameter.
class Flow final : public OdeSystem {
 public:
  /// Of the overlaps. In the teacher's, large coordinates mean a long student, as a continuation expects.
  enum class Unit { one, teacher };

  /// The start must have the symmetry.
  Flow(const Setup& setup, Symmetry symmetry, StopToken stop, Unit unit = Unit::one);

  /// Before `start`. Units that may grow exponentially then have the logarithm of a large Q as its
  /// coordinate, so that a student runs away in a few steps. The coordinates have the symmetry that fast
  /// biases leave.
  void expect_curve();

  /// The state at setup.start; nothing if the fast variables have no stationary law there.
  std::optional<std::vector<double>> start();

  bool derivative(double time, std::span<const double> y, std::span<double> slope) override;
  bool accept() override;
  OdeSystem& continued() override;
  double noise() const override;
  double smooth_span(double time, double wanted) override;

  std::optional<Observation> observe(std::span<const double> y);

  /// Tolerances that the accuracy of the averages allows, and a bound on the work.
  OdeOptions options() const;

  /// Gets the flow ready for Equilibrium, at this eta: its time becomes α times the rate that it returns, so
  /// that no mode is much faster than 1, and a student that runs away is given up early.
  double seek_rest(double eta);

  /// For a search from the start.
  Equilibrium::Limits search_limits() const;

  /// What the fast variables last failed on; null if nothing.
  notes::Note fast_failure() const {
    return failure_ == notes::broken_symmetry ? failure_ : fast_ ? fast_->failure() : nullptr;
  }

  /// Whether the fast variables have failed for want of their branch since the latest accepted step.
  bool has_lost_branch() const { return failure_ == notes::lost_branch; }

  /// Lets them fall into another at y, whose coordinates may change with it; false if there is none.
  bool change_branch(std::vector<double>& y);

  /// Why the solver could not go on.
  notes::Note why_ended(const OdeSolver& solver);

  /// Throws InputError if the schedule was not finite somewhere before α.
  void check_schedule(double alpha) const;

  struct Entry {
    enum class Kind : std::uint8_t { R, Q, w, bias };

    Kind kind;
    std::size_t unit;
    std::size_t other = 0;  ///< The teacher's unit for R, and a student's unit up to `unit` for Q.

    /// The second field that it concerns, among the student's K and then the teacher's; else its unit's.
    std::size_t field(std::size_t K) const {
      return kind == Kind::R ? K + other : kind == Kind::Q ? other : unit;
    }

    bool operator==(const Entry&) const = default;
  };

  std::size_t size() const { return coordinates_.size(); }
  const Entry& entry_at(std::size_t place) const { return coordinates_[place].entry; }
  std::size_t place_of(const Entry& entry) const;
  std::vector<double> coordinates_of(OrderParameters state) const;

 private:
  /// An overlap with each of many units is small, and is scaled up to the size of their sum.
  struct Coordinate {
    Entry entry;
    double scale = 1;
  };

  /// Units that have merged or vanished lie on the edge of the possible overlaps.
  class Continued final : public OdeSystem {
   public:
    explicit Continued(Flow& flow) : flow_(flow) {}
    bool derivative(double time, std::span<const double> y, std::span<double> slope) override;

   private:
    Flow& flow_;
  };

  static double& value_at(OrderParameters& state, const Entry& entry);
  bool is_logarithmic(const Entry& entry) const { return has_logarithms_ && entry.kind == Entry::Kind::Q; }
  void choose_coordinates();
  void hold_symmetry();
  void add_entry(const Entry& entry);
  bool start_fast_variables();
  double value_of(std::span<const double> y, std::size_t place) const;
  void load(std::span<const double> y);
  void repair(double margin);
  bool slope_of_state(double time, std::span<const double> y, bool draws_back, std::span<double> slope);
  double longest_unit() const;
  double noise_of_length() const;
  bool has_strayed() const;
  double rate_at(double alpha);
  const Forces& forces_at(const OrderParameters& state);

  Sample sample_;
  Setup& setup_;  ///< The sample's.
  StopToken stop_;
  double overlap_unit_;
  std::vector<Coordinate> coordinates_;
  std::vector<std::pair<Entry, std::size_t>> entries_;  ///< All, each with its coordinate.
  OverlapRepair repair_;
  bool repairs_;  ///< Whether the flow acts on the repaired state, and draws the state towards that.
  bool seeks_rest_ = false;
  Continued continued_{*this};
  double time_unit_ = 1;
  double longest_wanted_;   ///< The solution ends with the step that takes a Q beyond this,
  double longest_allowed_;  ///< and no step goes beyond this.
  bool has_logarithms_ = false;
  double schedule_end_ = infinity;
  OrderParameters state_;
  Fields fields_;
  Forces forces_;
  Symmetry held_;  ///< By the coordinates.
  bool follows_symmetry_ = false;
  std::unique_ptr<FastVariables> fast_;
  bool has_wells_ = false;
  bool has_changed_branch_ = false;
  notes::Note failure_ = nullptr;  ///< Since the latest accepted step.
};

/// What a curve from the start is sure to keep. Fast biases may break any symmetry by themselves.
Symmetry symmetry_of_curve(const Setup& setup);

}  // namespace etasweep::online
