// A search along one parameter, for a crossing or an extremum of a noisy column.
//
// It goes in rounds, and each round follows from the readings of those before. The tolerance and the budget
// only say after which round it ends, so a search with a tighter tolerance begins with the same probes.
#pragma once

#include <memory>

#include "strategy/line.hpp"

namespace etasweep::strategy {

/// Decides on the next round.
class Method {
 public:
  virtual ~Method() = default;

  /// Asks the line for probes, unless the result's outcome is final. If the line has none to give, the search
  /// ends as `outcome_if_stuck` says.
  virtual Result decide(Line& line) = 0;

  Outcome outcome_if_stuck = Outcome::budget;
};

std::unique_ptr<Method> make_crossing();
std::unique_ptr<Method> make_extremum();

class Search {
 public:
  explicit Search(const SearchGoal& goal);

  /// The round that is due; empty once the search has ended.
  std::span<const Probe> probes() const;

  /// Takes a reading for each of them. A reading may have more runs than were asked for.
  void advance(std::span<const Reading> readings);

  const Result& result() const { return result_; }
  double runs_used() const { return line_.runs_used(); }

  /// The probes and runs, counted alike, that are expected to follow the round that is due.
  double work_ahead() const;

 private:
  Line line_;
  std::unique_ptr<Method> method_;
  Result result_;
  int rounds_ = 0;
  bool is_bisecting_ = true;
};

/// The runs of the first round, which a budget has to cover.
double scan_runs(const SearchGoal& goal);

/// The most probes and runs, counted alike, that a search may take.
double most_work(const SearchGoal& goal);

}  // namespace etasweep::strategy
