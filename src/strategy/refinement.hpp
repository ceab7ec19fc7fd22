// Refines a grid along the boundary where a column passes a level.
//
// At each level the cells whose corners disagree are halved along every axis, and so are their neighbours.
// A boundary that leaves the halved cells is followed before the next level begins. No level depends on how
// many follow it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace etasweep::strategy {

struct RefinementGoal {
  std::vector<std::uint64_t> sizes;  ///< The values of each axis of the first grid: two or more.
  int levels = 0;
  double level = 0;

  /// The points of the full grid at the last level.
  double full_size() const;
};

class Refinement {
 public:
  /// The full grid must have fewer than 2⁶² points.
  explicit Refinement(RefinementGoal goal);

  /// The points of the round that is due; 0 once all levels are done.
  std::size_t size() const { return asked_.size(); }

  /// Where one of them is on each axis, in steps of the first grid.
  std::vector<double> position(std::size_t point) const;

  /// Takes the column's value at each of them. A point without one, which has failed, agrees with any other.
  void advance(std::span<const std::optional<double>> values);

  /// The points that are expected to follow the round that is due, if the boundary is smooth.
  double points_ahead() const;

 private:
  // A point's index in the full grid. A cell goes by its lowest corner.
  using Index = std::uint64_t;

  Index cell_size() const { return Index{1} << (goal_.levels - level_); }
  Index coordinate(Index point, std::size_t axis) const { return point / strides_[axis] % extents_[axis]; }
  std::vector<Index> corners(Index cell) const;
  std::vector<Index> neighbourhood(Index cell) const;
  bool is_mixed(Index cell) const;
  void add_cell(Index cell);
  void halve();

  RefinementGoal goal_;
  std::vector<Index> extents_;
  std::vector<Index> strides_;
  int level_ = 0;
  std::unordered_map<Index, std::uint8_t> sides_;  // A bit for each of below, at, above and NaN.
  std::unordered_set<Index> cells_;                // Of this level.
  std::vector<Index> unseen_cells_;
  std::vector<Index> to_halve_;
  std::vector<Index> asked_;
};

}  // namespace etasweep::strategy
