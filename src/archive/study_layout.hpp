// A study's group, as docs/archive.md describes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "archive/reader.hpp"
#include "archive/writer.hpp"
#include "models/columns.hpp"

namespace etasweep {

struct KeptRuns {
  std::size_t most = 0;  ///< Of any point.
  double total = 0;
};

struct StudyDatasets {
  /// Writes the attributes, dimensions, `network` and parameters, and creates the other datasets empty.
  StudyDatasets(ArchiveWriter& archive, const StudyHeader& header, const PointTable& points, KeptRuns kept,
                StopToken stop);

  h5::Group group;
  std::vector<Column> columns;
  std::vector<h5::Dataset> results;   ///< One for each column.
  std::vector<h5::Packing> packings;  ///< Likewise.
  std::map<std::string, h5::Dataset> bookkeeping;
};

/// Writes a dataset for each parameter, and returns the names that the group's `parameters` lists.
std::vector<std::string> write_parameters(ArchiveWriter& archive, const h5::Group& group,
                                          const StudyHeader& header, const PointTable& points,
                                          const std::vector<std::string>& left_out, StopToken stop = {});

/// It has no model; and if the archive is of format 1, no declaration either.
StudyHeader read_study_header(const StudyReader& reader);

/// Throws IoError for a column that the header does not declare, which publishing would drop.
void expect_only_declared_columns(const StudyReader& reader, const StudyHeader& header);

}  // namespace etasweep
