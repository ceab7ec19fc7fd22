// A run at any time without stepping there: along the singular vectors of its own matrix, gradient descent
// falls apart into independent modes.
#pragma once

#include <optional>

#include "models/batch/engines/training_set.hpp"

namespace etasweep::batch {

/// Whether a mode of this eigenvalue diverges. Binary inputs can put one exactly on the threshold, and then
/// rounding must not decide.
inline bool diverges(const Descent& descent, double xi) { return descent.margin(xi) < -1e-13; }

class SingularModes {
 public:
  explicit SingularModes(const RunSetup& setup) : setup_(setup) {}

  /// Comes before all else, also after a restore. Ends the stepping of `set`.
  bool prepare(TrainingSet& set, Budget& budget);

  /// For t = inf, the fixed point.
  Observation at(double t, Budget& budget);

  /// distance(t+1) - distance(t) for the t of the last `at`, without cancellation; 0 if its sign is rounding.
  double next_change() const;

  /// The residual less its value at the fixed point, for the t of the last `at`.
  double excess_residual() const;

  bool stable() const { return !diverges(setup_.descent, highest_); }
  double ringing_time() const { return setup_.descent.ringing_time(lowest_, highest_); }

  void transfer(Transfer& io) { io(matrix_, diagonalisation_); }

 private:
  void list_modes(const TrainingSet& set);

  /// The weights whose component along mode k is `amount(k)` times its drive, in the coordinates of teacher_.
  template <class Amount>
  Vector combine(Amount amount) const;

  double label_of(std::size_t mode) const { return matrix_.labels[rows_[mode]]; }

  const RunSetup& setup_;
  Bidiagonal matrix_;
  Diagonalisation diagonalisation_;

  // These follow from the matrix.
  std::optional<Modes> modes_;
  std::vector<std::size_t> rows_;  // Of each mode; a null singular value has no mode.
  Vector teacher_;
  Vector weights_;
  double unreachable_ = 0;  // The part of |y|^2 outside the range of A.
  double lowest_ = infinity;
  double highest_ = 0;
};

}  // namespace etasweep::batch
