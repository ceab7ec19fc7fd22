// What an adaptive study adds to its group: its quest, and the group `found`, which has the shape of a study
// with a point for each search.
#pragma once

#include <map>

#include "archive/reader.hpp"
#include "archive/writer.hpp"
#include "core/quest.hpp"
#include "models/study.hpp"
#include "strategy/finding.hpp"

namespace etasweep {

/// By the row of the search's probe at the upper end of its range.
using Findings = std::map<std::uint32_t, Finding>;

void write_quest(ArchiveWriter& archive, const h5::Group& study, const StudyHeader& header,
                 const PointTable& points, const Quest& quest, const Findings& findings);

Quest read_quest(const StudyReader& study);
Findings read_findings(const StudyReader& study);

}  // namespace etasweep
