// What is known of one study: its points, where their results lie, and what each still lacks.
// It holds no results, and about 65 bytes a point.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "store/records.hpp"
#include "strategy/finding.hpp"

namespace etasweep {

struct PointState {
  std::uint32_t runs = 0;  ///< Behind the stored values.
  std::uint32_t runs_wanted = 0;
  std::uint32_t source_row = 0;
  std::uint32_t time_set = 0;  ///< Index of the times that the stored values have.
  std::uint32_t message = 0;   ///< Index of why it failed; 0 if it did not.
  std::int32_t invocation = -1;
  std::uint16_t source = 0;  ///< The catalog's archive that has the stored values.
  std::uint16_t revision = 0;
  std::uint16_t theory_revision = 0;
  std::uint16_t recipe = 0;  ///< Index of the recipe of its pieces.
  Engine engine = Engine::none;
  bool has_values : 1 = false;
  bool is_stale : 1 = false;  ///< To be computed afresh, as when a job names times that the values lack.
  bool in_plan : 1 = false;   ///< So theory of an older revision is to be recomputed.
};

/// A theory or block record that no stored value includes yet.
struct Piece {
  std::uint64_t offset = 0;
  std::uint32_t row = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;      ///< 0 for theory.
  std::uint16_t journal = 0;  ///< The catalog's journal that holds it.
  Engine engine = Engine::none;
};

/// How a point's stored values and pieces add up to what is wanted of it.
struct Assembly {
  bool stored_suffices = true;  ///< The rest is then empty.
  bool replaces_runs = false;   ///< False if only the theory is renewed.
  std::uint32_t first_run = 0;  ///< The runs below this are the stored ones.
  bool lacks_theory = false;
  std::optional<Piece> theory;  ///< Absent, and not lacking, if the stored theory stands.
  std::vector<Piece> blocks;    ///< Rising and disjoint.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> gaps;

  bool complete() const { return !lacks_theory && gaps.empty(); }
};

struct StudyState {
  explicit StudyState(StudyHeader study);

  StudyHeader header;  ///< With every time that any point has or is to have.
  PointTable points;   ///< Sorted.
  std::vector<PointState> states;
  std::vector<std::vector<double>> time_sets = {{}};
  std::vector<std::string> messages = {""};
  std::vector<Recipe> recipes;
  std::deque<Piece> pieces;  ///< A deque grows without a second copy of itself.
  Quest quest;
  std::map<std::uint32_t, Finding> findings;  ///< By the row of each search's unit.
  bool awaits_points = false;  ///< Its last plan is adaptive, and has not yet asked for anything.

  /// Takes on a later job's quest. The findings of another are dropped, though their probes stay.
  void pursue(const Quest& later);

  /// Takes on what a later job or release declares. The points get its new parameters at their defaults.
  void declare(const Declaration& newer);

  /// Adds the sorted points that are new, and returns the row that each of them has now. Their columns are
  /// `names`, which must be declared.
  std::vector<std::uint32_t> join_points(const PointTable& given, const std::vector<std::string>& names);
  void join_times(const std::vector<double>& more);
  std::uint32_t time_set_index(const std::vector<double>& times);
  std::uint32_t message_index(const std::string& message);
  std::uint16_t recipe_index(const Recipe& recipe);

  /// Takes on what a plan asks for, and returns the rows of its points. Their pieces of another recipe are
  /// dropped, and so are the times that neither the plan nor any finished work has.
  std::vector<std::uint32_t> apply(const Plan& plan, bool retry_failed);

  /// As `apply`, for a plan that an archive carries: it only says what its points' pieces mean.
  std::vector<std::uint32_t> adopt(const Plan& plan);

  /// The times of the stored values and finished runs of the rows that `chosen` marks, or of all rows.
  std::vector<double> times_with_work(const std::vector<bool>& chosen = {}) const;

  /// Must follow the adding of pieces, before `assemble`.
  void sort_pieces();
  std::vector<Piece> pieces_of(std::size_t row) const;
  Assembly assemble(std::size_t row) const;

  /// Rising and disjoint blocks that the point does not need now, but an earlier job did and may again.
  std::vector<Piece> spare_blocks(std::size_t row, const Assembly& assembly) const;

  Point point(std::size_t row) const { return {header.schema(), points.row(row)}; }
  const Recipe& recipe_of(std::size_t row) const { return recipes[states[row].recipe]; }

 private:
  void mark_staleness(PointState& state, const std::vector<double>& wanted_times) const;
  void drop_unused_times(const std::vector<double>& planned);
};

/// Whether one rising list of times includes another.
bool covers(const std::vector<double>& all, const std::vector<double>& some);

/// The rising union of two rising lists of times.
std::vector<double> united(const std::vector<double>& a, const std::vector<double>& b);

/// The keys, each with its two values, in which two studies are too unlike to share a group.
std::vector<std::string> differences(const StudyHeader& stored, const StudyHeader& other);

}  // namespace etasweep
