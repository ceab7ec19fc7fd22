#include "strategy/refinement.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/error.hpp"

namespace etasweep::strategy {

double RefinementGoal::full_size() const {
  double size = 1;
  for (const std::uint64_t values : sizes) size *= std::ldexp(static_cast<double>(values - 1), levels) + 1;
  return size;
}

Refinement::Refinement(RefinementGoal goal) : goal_(std::move(goal)) {
  require(goal_.full_size() < 0x1p62, "a refined grid can be indexed");
  std::vector<Index> cells = {0};
  Index stride = 1;
  for (const std::uint64_t size : goal_.sizes) {
    const std::size_t so_far = cells.size();
    for (Index step = 1; step + 1 < size; ++step) {
      for (std::size_t i = 0; i < so_far; ++i) cells.push_back(cells[i] + step * cell_size() * stride);
    }
    extents_.push_back((size - 1) * cell_size() + 1);
    strides_.push_back(std::exchange(stride, stride * extents_.back()));
  }
  for (const Index cell : cells) add_cell(cell);
}

std::vector<double> Refinement::position(std::size_t point) const {
  std::vector<double> steps(extents_.size());
  for (std::size_t axis = 0; axis < steps.size(); ++axis)
    steps[axis] = std::ldexp(static_cast<double>(coordinate(asked_[point], axis)), -goal_.levels);
  return steps;
}

// Halving a cell adds a point for each part but one, and about half of the parts are halved again.
double Refinement::points_ahead() const {
  if (asked_.empty()) return 0;
  const double parts = std::ldexp(1, static_cast<int>(strides_.size()));
  double halved = static_cast<double>(cells_.size()) / 2;
  double points = 0;
  for (int level = level_; level < goal_.levels; ++level, halved *= parts / 2) points += halved * (parts - 1);
  return points;
}

std::vector<Refinement::Index> Refinement::corners(Index cell) const {
  std::vector<Index> all = {cell};
  for (const Index stride : strides_) {
    for (std::size_t i = all.size(); i-- > 0;) all.push_back(all[i] + cell_size() * stride);
  }
  return all;
}

std::vector<Refinement::Index> Refinement::neighbourhood(Index cell) const {
  std::vector<Index> all = {cell};
  for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
    const Index at = coordinate(cell, axis);
    for (std::size_t i = all.size(); i-- > 0;) {
      if (at > 0) all.push_back(all[i] - cell_size() * strides_[axis]);
      if (at + cell_size() + 1 < extents_[axis]) all.push_back(all[i] + cell_size() * strides_[axis]);
    }
  }
  return all;
}

bool Refinement::is_mixed(Index cell) const {
  unsigned sides = 0;
  for (const Index corner : corners(cell)) sides |= sides_.at(corner);
  return std::popcount(sides) > 1;
}

void Refinement::add_cell(Index cell) {
  if (!cells_.insert(cell).second) return;
  unseen_cells_.push_back(cell);
  for (const Index corner : corners(cell)) {
    if (sides_.emplace(corner, 0).second) asked_.push_back(corner);
  }
}

// The corners of a cell of half the size are the cells that the whole one falls into.
void Refinement::halve() {
  ++level_;
  cells_.clear();
  std::vector<Index> cells = std::exchange(to_halve_, {});
  std::sort(cells.begin(), cells.end());
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  for (const Index cell : cells) {
    for (const Index part : corners(cell)) add_cell(part);
  }
}

void Refinement::advance(std::span<const std::optional<double>> values) {
  require(values.size() == asked_.size(), "a refinement gets a value for each point");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<double>& value = values[i];
    if (value)
      sides_[asked_[i]] =
          *value < goal_.level ? 1 : (*value > goal_.level ? 2 : (std::isnan(*value) ? 4 : 8));
  }
  asked_.clear();
  while (asked_.empty()) {
    if (unseen_cells_.empty()) {
      if (level_ == goal_.levels || to_halve_.empty()) return;
      halve();
      continue;
    }
    for (const Index cell : std::exchange(unseen_cells_, {})) {
      if (!is_mixed(cell)) continue;
      for (const Index neighbour : neighbourhood(cell)) {
        add_cell(neighbour);
        if (level_ < goal_.levels) to_halve_.push_back(neighbour);
      }
    }
  }
}

}  // namespace etasweep::strategy
