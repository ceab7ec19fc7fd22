// The probes of one search, along a coordinate u that goes from 0 to 1 over its range.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "strategy/goal.hpp"

namespace etasweep::strategy {

/// A point to compute.
struct Probe {
  double value = 0;
  std::uint32_t runs = 0;
};

/// All that is known at one place.
struct Site : Reading {
  double u = 0;
  bool scanned = false;  ///< In the first round.
  double variance = 0;   ///< Of one run: its own, steadied by its neighbours' while it has few runs.

  double error() const { return count > 0 ? std::sqrt(variance / count) : 0; }
};

/// No point is asked for twice, so a search can be replayed from the values that an archive ends up with.
/// A site that needs more runs, or more than one point may take, gets them from further points that differ
/// from it in the tenth digit. Among whole numbers there are none, so there each probe takes all runs.
class Line {
 public:
  explicit Line(const SearchGoal& goal) : goal_(goal) {}

  const SearchGoal& goal() const { return goal_; }
  double value_at(double u) const;

  /// Sorted. Their means are turned over if a maximum is sought.
  const std::vector<Site>& sites() const { return sites_; }
  double runs_used() const { return runs_used_; }

  /// Whether the column has no noise that more runs would lessen.
  bool is_exact() const;

  /// Whether every run so far has given 0 or 1.
  bool is_binary() const { return binary_; }

  bool can_grow(const Site& site) const;

  /// Whether an interval of u meets the tolerance, or is as narrow as values can be written.
  bool is_narrow(double low, double high) const;

  Result result(double u, double low, double high, Outcome outcome, Remark remark = Remark::none) const;

  /// Asks for a probe at the roundest value within a fiftieth of `scale` from u.
  void ask(double u, double scale, double runs);

  /// Asks for as many runs again as the site has.
  void redouble(const Site& site);

  const std::vector<Probe>& asked() const { return asked_; }

  /// Takes a reading for each probe that was asked for.
  void take(std::span<const Reading> readings);

 private:
  struct Place {
    bool scanned = false;
    std::uint32_t points = 0;
    Reading reading;
  };

  double coordinate_of(double value) const;
  void ask_at(double value, double runs);
  void make_sites();

  SearchGoal goal_;
  std::map<double, Place> places_;  // By value, in the order of sites_.
  std::vector<Site> sites_;
  std::vector<Probe> asked_;
  std::vector<double> asked_places_;
  double runs_used_ = 0;
  bool binary_ = false;
};

/// The largest power of two that is not above `runs`, but no less than a first probe.
double round_runs(double runs);

}  // namespace etasweep::strategy
