#include "store/publish.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <ctime>

#include "store/study_writer.hpp"

namespace etasweep {
namespace {

ArchivePaths paths_in_existing_folder(const std::string& archive) {
  ArchivePaths paths(archive);
  const std::string folder = paths.archive().substr(0, paths.archive().rfind('/') + 1);
  struct stat status {};
  if (!folder.empty() && ::stat(folder.c_str(), &status) != 0) {
    throw InputError(fmt::format("{}: there is no folder {}; create it first", archive, folder));
  }
  return paths;
}

}  // namespace

double seconds_to_publish(std::size_t points, double bytes) {
  constexpr double least_seconds = 0.02;
  constexpr double bytes_per_second = 2e8;
  constexpr double seconds_per_point = 3e-6;
  return least_seconds + bytes / bytes_per_second + static_cast<double>(points) * seconds_per_point;
}

Publisher::Publisher(const std::string& archive, Models models)
    : paths_(paths_in_existing_folder(archive)),
      lock_(paths_),
      models_(std::move(models)),
      fingerprint_(paths_.fingerprint()) {
  for (const std::string& draft : paths_.drafts()) {
    if (is_abandoned(draft)) discard_file(draft);
  }
}

Catalog Publisher::load(StopToken stop) const { return load_catalog(paths_, models_, stop); }

// Without locks, another writer may be alive; but a live one adds to its journal every few seconds.
bool Publisher::is_abandoned(const std::string& path) const {
  constexpr std::time_t an_hour = 3600;
  struct stat status {};
  return lock_.exclusive() ||
         (::stat(path.c_str(), &status) == 0 && std::time(nullptr) - status.st_mtime > an_hour);
}

void Publisher::write_draft(Catalog catalog, const std::string& draft, StopToken stop) const {
  ArchiveWriter writer(draft, catalog.archive_id.empty() ? unique_id() : catalog.archive_id);
  for (const auto& [name, study] : catalog.studies) write_study(writer, catalog, study, stop);
  write_provenance(writer, catalog.invocations);
  writer.close();
  catalog = {};
  after_step(PublishStep::written);

  const File file(draft, O_RDONLY);
  struct stat old {};
  if (::stat(paths_.archive().c_str(), &old) == 0) ::fchmod(file.descriptor(), old.st_mode & 0777);
  file.sync();
  after_step(PublishStep::synced);

  writer.verify(stop);
  after_step(PublishStep::verified);
}

void Publisher::publish(Catalog catalog, const std::string& open_journal, StopToken stop) {
  const std::vector<Catalog::JournalFile> absorbed = catalog.journal_files;
  const std::string draft = paths_.draft(unique_id());
  try {
    write_draft(std::move(catalog), draft, stop);
    if (paths_.fingerprint() != fingerprint_) {
      throw IoError(paths_.archive() + " was changed by another process meanwhile, and is left as it is");
    }
    const std::string published = file_fingerprint(draft);
    rename_file(draft, paths_.archive());
    fingerprint_ = published;
  } catch (...) {
    discard_file(draft);
    throw;
  }
  after_step(PublishStep::renamed);
  sync_folder_of(paths_.archive());
  after_step(PublishStep::folder_synced);
  for (const Catalog::JournalFile& journal : absorbed) {
    if (journal.path == open_journal || !is_abandoned(journal.path)) continue;
    discard_file(journal.path);
    after_step(PublishStep::journal_deleted);
  }
}

}  // namespace etasweep
