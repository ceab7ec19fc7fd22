#include "models/batch/engines/singular_modes.hpp"

#include <algorithm>

namespace etasweep::batch {

bool SingularModes::prepare(TrainingSet& set, Budget& budget) {
  if (modes_) return true;
  if (!diagonalisation_.started() && !set.bidiagonalise(matrix_, budget)) return false;
  if (!diagonalisation_.advance(matrix_, budget)) return false;
  list_modes(set);
  return true;
}

void SingularModes::list_modes(const TrainingSet& set) {
  for (const double value : matrix_.diagonal) highest_ = std::max(highest_, value * value);
  Modes& modes = modes_.emplace(setup_.descent);
  for (std::size_t row = 0; row < matrix_.labels.size(); ++row) {
    const double xi = row < matrix_.diagonal.size() ? matrix_.diagonal[row] * matrix_.diagonal[row] : 0;
    if (xi <= null_eigenvalue * highest_) {
      unreachable_ += matrix_.labels[row] * matrix_.labels[row];
      continue;
    }
    const double margin = setup_.descent.margin(xi);
    modes.add(xi, diverges(setup_.descent, xi) ? margin : std::max(margin, 0.0));
    rows_.push_back(row);
    lowest_ = std::min(lowest_, xi);
  }
  if (setup_.covariance.isotropic()) {
    for (std::size_t row = 0; row < matrix_.frame.rows(); ++row) teacher_.push_back(matrix_.frame[row][0]);
  } else {
    teacher_.assign(set.whitened_teacher().begin(), set.whitened_teacher().end());
  }
}

template <class Amount>
Vector SingularModes::combine(Amount amount) const {
  Vector weights(teacher_.size());
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const std::size_t row = rows_[k];
    const double component = amount(k) * matrix_.diagonal[row] * label_of(k);
    if (setup_.covariance.isotropic()) {
      weights[row] = component;
    } else {
      add_multiple(component, matrix_.frame[row], weights.data());
    }
  }
  return weights;
}

Observation SingularModes::at(double t, Budget& budget) {
  Modes& modes = *modes_;
  modes.evaluate(t);
  weights_ = combine([&](std::size_t k) { return modes.response(k); });
  Observation seen = observe(weights_, teacher_, setup_.moments.H);
  seen.residual = unreachable_;
  for (std::size_t k = 0; k < modes.size(); ++k) {
    const double misfit = (modes.final_misfit(k) + modes.transient(k)) * label_of(k);
    seen.residual += misfit * misfit;
  }
  budget.spend(matrix_.rotation_cost() * static_cast<double>(modes.size()));
  return seen;
}

double SingularModes::next_change() const {
  const Vector step = combine([&](std::size_t k) { return modes_->step(k); });
  double change = 0;
  double magnitude = 0;
  for (std::size_t j = 0; j < step.size(); ++j) {
    change += step[j] * (2 * (weights_[j] - setup_.moments.H * teacher_[j]) + step[j]);
    magnitude += std::abs(step[j] * weights_[j]);
  }
  return std::abs(change) > 1e-12 * magnitude ? change : 0;
}

double SingularModes::excess_residual() const {
  double excess = 0;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const double transient = modes_->transient(k);
    excess += label_of(k) * label_of(k) * transient * (transient + 2 * modes_->final_misfit(k));
  }
  return excess;
}

}  // namespace etasweep::batch
