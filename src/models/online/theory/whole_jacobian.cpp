#include "models/online/theory/whole_jacobian.hpp"

#include <cmath>

#include "numerics/norms.hpp"

namespace etasweep::online {

// Fast variables follow from the last state where they can, which is cheaper than their start. After a long
// move they may be on another branch.
bool WholeJacobian::move_to(const OrderParameters& state, double eta) {
  const auto follows = [&] {
    flow_->seek_rest(eta);
    slope_ = y_ = flow_->coordinates_of(state);
    return flow_->continued().derivative(0, y_, slope_) && flow_->accept();
  };
  const auto has_arrived = [&] {
    const std::optional<Observation> seen = flow_->observe(y_);
    return seen && relative_distance(seen->mean.w, state.w) < 1e-3 &&
           relative_distance(with_finite_biases(seen->mean).bias, state.bias) < 1e-3;
  };
  if (flow_ && follows() && (!setup_.has_fast_variables() || has_arrived())) return true;
  setup_.start = state;
  flow_.emplace(setup_, Symmetry(setup_.K + setup_.M), stop_, Flow::Unit::teacher);
  if (flow_->start() && follows()) return true;
  flow_.reset();
  return false;
}

std::array<std::size_t, 2> WholeJacobian::first_places(std::size_t column, std::size_t row) const {
  using Kind = Flow::Entry::Kind;
  const auto place_of = [&](Kind kind, std::size_t unit, std::size_t field) {
    if (kind == Kind::Q) return flow_->place_of({kind, std::max(unit, field), std::min(unit, field)});
    return flow_->place_of({kind, unit, kind == Kind::R ? field - setup_.K : 0});
  };
  const Flow::Entry& cause = flow_->entry_at(column);
  const Flow::Entry& effect = flow_->entry_at(row);
  const auto first = symmetry_.first_like(
      std::array{cause.unit, cause.field(setup_.K), effect.unit, effect.field(setup_.K)});
  return {place_of(cause.kind, first[0], first[1]), place_of(effect.kind, first[2], first[3])};
}

Matrix WholeJacobian::at(const OrderParameters& state, double eta, Differences differences) {
  if (!move_to(state, eta)) return Matrix::diagonal(1, 1, not_a_number);
  if (differences == Differences::central) slope_.clear();
  std::vector<std::vector<double>> columns(y_.size());
  Matrix jacobian(y_.size(), y_.size());
  for (std::size_t j = 0; j < y_.size(); ++j) {
    for (std::size_t i = 0; i < y_.size(); ++i) {
      const auto [column, row] = first_places(j, i);
      if (columns[column].empty())
        columns[column] = jacobian_column(flow_->continued(), 0, y_, column, slope_);
      jacobian(i, j) = columns[column][row] * std::sqrt((1 + y_[j] * y_[j]) / (1 + y_[i] * y_[i]));
    }
  }
  return jacobian;
}

}  // namespace etasweep::online
