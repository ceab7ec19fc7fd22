// An index of everything that an archive and its journals hold. Planning, `status`, publishing and merging
// all start from one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/reader.hpp"
#include "store/journal.hpp"
#include "store/study_state.hpp"

namespace etasweep {

struct Catalog {
  /// Records that pieces point into: a journal file, or the unfinished work that an archive carries.
  struct Journal {
    JournalReader reader;
    std::int32_t invocation = -1;
  };

  /// A journal file that was replayed.
  struct JournalFile {
    std::string path;
    std::optional<Hash128> plans;  ///< Absent if its process died before it wrote anything of use.
    std::uint64_t size = 0;
  };

  Models models;           ///< Only format 1 needs them, since it stores no declarations.
  std::string archive_id;  ///< Empty if there is neither an archive nor a journal.
  std::vector<Invocation> invocations;
  std::map<std::string, StudyState> studies;
  std::vector<ArchiveReader> archives;
  std::vector<Journal> journals;
  std::vector<JournalFile> journal_files;
  std::optional<Forecast> forecast;  ///< The newest journal's last.
  std::vector<std::string> warnings;
  std::vector<std::string> foreign;  ///< What someone else has added to the archive's studies.

  /// The study of that name, which is created if it is new or to be overwritten.
  StudyState& open_study(const StudyHeader& header, bool overwrite);

  /// The row of provenance with the invocation's identifier, which is added if it is new.
  std::int32_t invocation_row(const Invocation& invocation);
};

/// Throws InputError if publishing would drop something that a user has added to the archive.
void refuse_foreign_datasets(const Catalog& catalog);

}  // namespace etasweep
