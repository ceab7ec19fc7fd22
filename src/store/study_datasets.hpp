// Creates a study's group as docs/archive.md describes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "archive/writer.hpp"
#include "models/columns.hpp"
#include "store/study_state.hpp"

namespace etasweep {

struct StudyDatasets {
  /// Writes the attributes, dimensions, `network` and parameters, and creates the other datasets empty.
  StudyDatasets(ArchiveWriter& archive, const StudyState& study, StopToken stop);

  h5::Group group;
  std::vector<Column> columns;
  std::vector<h5::Dataset> results;  ///< One for each column.
  std::map<std::string, h5::Dataset> bookkeeping;
};

}  // namespace etasweep
