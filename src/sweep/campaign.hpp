// The strategies of one adaptive study at work. Like the scheduler, it has no clock, no threads and no I/O.
//
// It starts by replaying each strategy on what is stored, up to the first round that lacks something. No unit
// waits for another.
#pragma once

#include <map>
#include <variant>

#include "strategy/search.hpp"
#include "sweep/prober.hpp"

namespace etasweep {

class Campaign {
 public:
  Campaign(const Plan& plan, Groundwork groundwork);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;

  /// Takes a theory, block or failure record of this plan.
  void take(RecordKind kind, std::string_view record) { prober_.take(kind, record); }

  /// Lets the strategies go on. Returns the work that they ask for, and appends the records that say so.
  /// Those go into the journal before the results that led to them: whenever it breaks off, a unit that is
  /// not done then has a point that is not.
  std::vector<Span> advance(std::string& frames);

  const Prober& prober() const { return prober_; }
  const Study& study() const { return study_; }

  /// The points and runs, counted alike, that are expected to follow those asked for.
  double work_ahead() const { return std::max(0.0, work_ahead_ + prober_.runs_ahead()); }

  /// The searches' results, as they stand.
  std::vector<Finding> findings() const;

 private:
  struct Unit {
    std::uint32_t row = 0;
    std::variant<strategy::Search, strategy::Refinement> strategy;
    std::vector<std::optional<strategy::Reading>> readings;
    std::size_t unanswered = 0;
    double work_ahead = 0;
    std::optional<Finding> finding;  // As the store has it.
  };

  void ask_round(std::uint32_t index);
  void end_round(std::uint32_t index);
  void record(std::uint32_t index, Finding finding);

  Study study_;
  std::uint32_t plan_;
  Prober prober_;
  std::vector<Unit> units_;
  std::vector<std::uint32_t> answered_;                   // Units whose round is over.
  std::map<std::uint32_t, std::optional<Finding>> news_;  // The units with a new finding, and their old one.
  double work_ahead_ = 0;
  bool has_begun_ = false;
};

/// The most points and runs, counted alike, that a study's strategies can ask for.
double most_work(const Study& study);

}  // namespace etasweep
