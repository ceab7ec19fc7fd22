#include "strategy/search.hpp"

namespace etasweep::strategy {
namespace {

// Ends a search that spends no runs, and so has no budget.
constexpr int most_rounds = 300;

double runs_of(std::span<const Probe> probes) {
  double runs = 0;
  for (const Probe& probe : probes) runs += probe.runs;
  return runs;
}

}  // namespace

Search::Search(const SearchGoal& goal)
    : line_(goal), method_(goal.aim == Aim::crossing ? make_crossing() : make_extremum()) {
  const double steps = goal.scan - 1;
  for (std::uint32_t i = 0; i < goal.scan; ++i) line_.ask(i / steps, 1 / steps, first_probe_runs);
}

std::span<const Probe> Search::probes() const {
  return result_.outcome == Outcome::searching ? line_.asked() : std::span<const Probe>();
}

void Search::advance(std::span<const Reading> readings) {
  line_.take(readings);
  method_->outcome_if_stuck = Outcome::budget;
  result_ = method_->decide(line_);
  if (result_.outcome != Outcome::searching) return;
  if (line_.asked().empty()) {
    result_.outcome = method_->outcome_if_stuck;
  } else if (line_.runs_used() + runs_of(line_.asked()) > line_.goal().budget || ++rounds_ == most_rounds) {
    result_.outcome = Outcome::budget;
  }
}

double scan_runs(const SearchGoal& goal) { return runs_of(Search(goal).probes()); }

}  // namespace etasweep::strategy
