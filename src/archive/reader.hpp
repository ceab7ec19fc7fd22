// Reads an archive by its own description (docs/archive.md), with no knowledge of the models.
#pragma once

#include <string>
#include <vector>

#include "archive/hdf5.hpp"

namespace etasweep {

inline constexpr std::uint64_t archive_format_version = 2;

/// The values of the dataset `status`.
enum class Status : std::uint8_t { pending = 0, done = 1, failed = 2 };

class StudyReader {
 public:
  StudyReader(std::string name, const h5::Group& group);

  const std::string& name() const { return name_; }
  const h5::Group& group() const { return group_; }
  std::size_t points() const { return points_; }

  /// A text attribute, such as "model" or "measure"; empty if it is absent.
  std::string attribute(const std::string& name) const;

  /// Dataset names, in declared order. The columns leave out X_runs.
  std::vector<std::string> parameters() const;
  std::vector<std::string> columns() const;

  /// Empty unless the study has a time axis.
  std::string time_name() const { return attribute("time"); }
  std::vector<double> times() const;

  bool has(const std::string& dataset) const { return group_.has(dataset); }
  h5::Dataset dataset(const std::string& name) const { return group_.dataset(name); }

  /// Its searches, as a study with a point for each. Throws InputError if it has none.
  StudyReader found() const;

  /// The names of a dataset's axes, such as {"point", "alpha"}.
  std::vector<std::string> dimensions(const std::string& dataset) const;

 private:
  std::string name_;
  h5::Group group_;
  std::size_t points_;
};

/// Sees the publication that was current when it was opened, whatever a running sweep does meanwhile.
class ArchiveReader {
 public:
  /// Throws InputError if the file is missing, damaged, not an archive, or of a newer format.
  explicit ArchiveReader(const std::string& path);

  const std::string& path() const { return path_; }
  const h5::File& file() const { return file_; }

  /// Sorted.
  std::vector<std::string> study_names() const;

  /// Throws InputError, naming the studies that there are, if there is no such study.
  StudyReader study(const std::string& name) const;

 private:
  std::string path_;
  h5::File file_;
};

}  // namespace etasweep
