// The memory that a sweep needs, against what there is.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "models/study.hpp"

namespace etasweep {

/// More points than this cannot fit here, so that a grid can be refused before it is expanded.
std::size_t points_that_fit(bool is_shard);

class MemoryNeed {
 public:
  /// `archive` need not exist. Its points count too; of the studies', mostly those of one shard.
  /// `studies` must outlive the result.
  static MemoryNeed of(const std::vector<Study>& studies, const std::string& archive, std::size_t shards = 1);

  /// Adds the points that a study's searches or refinement are expected to choose.
  void add_chosen_points(double points);

  /// The peak of the process that reads the job and publishes, with so many computing threads.
  double master_bytes(std::size_t threads) const;

  /// That of any other rank.
  double rank_bytes(std::size_t threads) const;

  /// How many threads fit into one process on this host.
  std::size_t workers_that_fit() const;

  /// Throws InputError, with a hint, unless the host has room for so many processes of so many threads.
  void require_room_for(std::size_t threads, std::size_t processes = 1) const;

 private:
  /// What is needed and what there is, under the tightest of the limits.
  struct Balance {
    double need;
    double limit;
  };

  Balance balance(std::size_t threads, std::size_t processes) const;
  std::string cause_and_hints(std::size_t threads, std::size_t processes) const;

  double points_ = 0;
  double index_bytes_ = 0;
  double batch_bytes_ = 0;        // The rows that a publication holds at once.
  double publication_bytes_ = 0;  // The blocks that it merges for the largest point.
  double task_bytes_ = 0;
  double table_bytes_ = 0;
  std::string largest_table_;
  const Study* study_ = nullptr;  // With the hungriest point, at `row_`.
  std::size_t row_ = 0;
};

}  // namespace etasweep
