// Ensemble statistics whose bits do not depend on how the runs were shared out.
//
// Run r is leaf r of one fixed binary tree, and moments are only ever merged between siblings, by the
// update of Chan, Golub and LeVeque. Any aligned subtree can therefore be computed anywhere.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep {

/// The moments of runs [begin, end), for each cell of a layout. NaN values are not counted.
struct Block {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::vector<double> count;
  std::vector<double> mean;     ///< 0 where the count is.
  std::vector<double> squares;  ///< The sum of squared deviations from the mean.
  std::vector<double> runs;     ///< Each run's values, run after run, if they are kept.

  /// Makes this the block of one run.
  void assign(std::uint32_t run, std::span<const double> values, bool keep_runs);

  /// Takes in the block that begins where this one ends.
  void absorb(const Block& next);

  /// NaN for no runs.
  double mean_at(std::size_t cell) const;

  /// The standard error of the mean; NaN for fewer than two runs.
  double sem_at(std::size_t cell) const;

  /// Of the kept values that are not NaN; NaN if there are none.
  double median_at(std::size_t cell) const;

  /// Restores a cell from what an archive stores. Format 1 has no squares, and its error gives them to
  /// rounding.
  void restore(std::size_t cell, double counted_runs, double stored_mean, double sem, double stored_squares);

  void transfer(Transfer& io) { io(begin, end, count, mean, squares, runs); }
};

/// Takes blocks in rising order, and merges them as soon as two are siblings in the tree.
class RunTree {
 public:
  void add(Block block);
  void add_run(std::uint32_t run, std::span<const double> values, bool keep_runs);

  /// What it holds, as whole subtrees. Leaves the tree empty.
  std::vector<Block> take_blocks();

  /// Merges what it holds, which must have no gaps, as the tree does when all other leaves are missing.
  Block fold();

 private:
  void merge_siblings();

  std::vector<Block> stack_;
  std::size_t depth_ = 0;  // Blocks above this are spare, and keep their memory for the next leaf.
};

}  // namespace etasweep
