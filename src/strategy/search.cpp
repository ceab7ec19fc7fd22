#include "strategy/search.hpp"

#include <algorithm>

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
  const double width = result_.high - result_.low;
  result_ = method_->decide(line_);
  is_bisecting_ = !(result_.high - result_.low > 0.6 * width);
  if (result_.outcome != Outcome::searching) return;
  if (line_.asked().empty()) {
    result_.outcome = method_->outcome_if_stuck;
  } else if (line_.runs_used() + runs_of(line_.asked()) > line_.goal().budget || ++rounds_ == most_rounds) {
    result_.outcome = Outcome::budget;
  }
}

// While the interval halves each round, the rounds stay as they are. After that it shrinks as the root of the
// runs.
double Search::work_ahead() const {
  if (probes().empty()) return 0;
  const SearchGoal& goal = line_.goal();
  const double round = runs_of(probes()) + static_cast<double>(probes().size());
  const double excess = (result_.high - result_.low) / (2 * goal.tolerance.at(result_.value));
  if (!(excess > 1)) return 2 * round;
  const double ahead =
      is_bisecting_ || line_.is_exact() ? round * std::log2(excess) : runs_used() * (excess * excess - 1);
  return std::max(0.0, std::min(ahead, most_work(goal) - runs_used() - round));
}

double most_work(const SearchGoal& goal) {
  constexpr double probes_of_a_round = 6;
  return goal.most_runs == 0 ? 2.0 * goal.scan + probes_of_a_round * most_rounds
                             : goal.budget * (1 + 1.0 / first_probe_runs);
}

double scan_runs(const SearchGoal& goal) { return runs_of(Search(goal).probes()); }

}  // namespace etasweep::strategy
