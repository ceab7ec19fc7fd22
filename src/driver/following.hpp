// The part of a joined invocation in which another one leads.
#pragma once

#include "driver/sweep.hpp"
#include "join/letters.hpp"

namespace etasweep {

/// The threads or ranks of this invocation.
struct Crew {
  std::size_t ranks = 1;
  std::size_t threads = 1;  ///< Of each rank.
  std::size_t size = 1;

  /// Readies them anew. They last until the next call, or until `rest`.
  std::function<Workers&(const Briefing&)> brief;
  std::function<void()> rest = [] {};
};

/// `crowd` counts the workers of all invocations.
Briefing briefing_for(const Sweep& sweep, std::vector<PortableHeader> studies, std::size_t crowd);

joining::Keys keys_of(const std::vector<Study>& studies, const Sweep& sweep);

/// Computes for the archive's writer until the sweep is over or stopped; or else until it has taken `lease`,
/// and then returns nothing.
std::optional<SweepResult> follow(const Sweep& sweep, const std::vector<Study>& studies, const Crew& crew,
                                  Invocation invocation, lease::Lease& lease);

}  // namespace etasweep
