// The `vars`, `params`, `cases` and `network` of a job, checked against the model's declaration.
#pragma once

#include <vector>

#include "job/grid.hpp"
#include "job/header.hpp"
#include "models/network_text.hpp"

namespace etasweep::job {

/// `params` with `vars`, or one entry of `cases`.
struct Section {
  Node node;
  std::vector<Axis> axes;
  Sampling sampling;
  Node network;
  std::vector<WrittenArray> arrays;

  /// Null if this section does not give the parameter.
  const Axis* axis(const Parameter& parameter) const;
};

struct Grid {
  Section params;
  std::vector<Section> cases;  ///< A job without cases has one that is empty.
  Node vars;
  bool complete = true;  ///< False if a fault leaves some parameter without a value, and so no points.

  /// The case's own axis, or else that of `params`, or else null.
  const Axis* axis(const Section& one_case, const Parameter& parameter) const;

  /// Whether the case's points have the parameter from a `network`.
  bool has_array(const Section& one_case, const Parameter& parameter) const;
};

/// Also fills in header.network, and gives the header a declaration that knows the cases' networks. The
/// header needs its model, but may lack its measure.
Grid read_grid(const Node& root, const Sampling& sampling, StudyHeader& header, const Models& models,
               Problems& problems);

}  // namespace etasweep::job
