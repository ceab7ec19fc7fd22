// The combinations of a case's values.
#pragma once

#include <deque>
#include <functional>

#include "job/parameters.hpp"
#include "job/ties.hpp"

namespace etasweep::job {

/// Outlives the job's tree, so that a study can go on making points.
struct StudyTies {
  explicit StudyTies(const StudyHeader& study) : header(study), boundaries(study) {}

  StudyHeader header;
  Boundaries boundaries;
  std::deque<Ties> ties;
};

/// Consecutive rows that came from one case, with one choice among its formulas.
struct Stretch {
  std::size_t end = 0;
  const Section* one_case = nullptr;
};

/// Appends the points of every case, with the last parameter running fastest, which without formulas is
/// sorted order. Stretch i has the ties of that index. A point whose formulas fail is passed to `refuse`, and
/// left out.
std::vector<Stretch> expand_cases(
    const Grid& grid, StudyTies& ties, PointTable& points, Problems& problems,
    const std::function<void(const Problem&, const Section&, const std::vector<double>&)>& refuse);

}  // namespace etasweep::job
