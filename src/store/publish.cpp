#include "store/publish.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "store/access.hpp"
#include "store/state_hash.hpp"
#include "store/study_writer.hpp"

namespace etasweep {

double seconds_to_publish(std::size_t points, double bytes) {
  constexpr double least_seconds = 0.02;
  constexpr double bytes_per_second = 2e8;
  constexpr double seconds_per_point = 3e-6;
  return least_seconds + bytes / bytes_per_second + static_cast<double>(points) * seconds_per_point;
}

Publisher::Publisher(const std::string& archive, Models models)
    : Publisher(archive, std::move(models), take_lease(ArchivePaths(archive))) {}

// A writer confirms its lease between making its draft and renaming it. So one that was frozen in between
// finds its draft gone, and one that was frozen earlier finds its lease gone: neither can undo what we
// publish.
Publisher::Publisher(const std::string& archive, Models models, lease::Lease taken)
    : paths_(archive), lock_(paths_, std::move(taken)), models_(std::move(models)) {
  const std::vector<std::string> drafts = paths_.drafts();
  if (!drafts.empty()) lock_.confirm();
  for (const std::string& draft : drafts) discard_file(draft);
  fingerprint_ = paths_.fingerprint();
}

Catalog Publisher::load(StopToken stop) const { return load_catalog(paths_, models_, stop); }

void Publisher::replace_archive(const std::string& draft) {
  lock_.confirm();
  const std::string published = file_fingerprint(draft);
  if (paths_.fingerprint() != fingerprint_ ||
      (fingerprint_.empty() && !rename_to_new_name(draft, paths_.archive())))
    throw Superseded(paths_.archive() + " was changed by another process meanwhile, and is left as it is");
  if (!fingerprint_.empty()) rename_file(draft, paths_.archive());
  fingerprint_ = published;
}

void Publisher::write_draft(Catalog catalog, const std::string& draft, StopToken stop) const {
  ArchiveWriter writer(draft, catalog.archive_id.empty() ? unique_id() : catalog.archive_id);
  for (const auto& [name, study] : catalog.studies) write_study(writer, catalog, study, stop);
  write_provenance(writer, catalog.invocations);
  writer.close();
  catalog = {};
  after_step(PublishStep::written);

  const File file(draft, O_RDONLY);
  copy_access(paths_.archive(), file);
  file.sync();
  after_step(PublishStep::synced);

  writer.verify(stop);
  after_step(PublishStep::verified);
}

void Publisher::spare_if_unchanged(const Catalog& published) {
  if (!published.archives.empty() && published.journal_files.empty()) unchanged_ = state_hash(published);
}

void Publisher::publish(Catalog catalog, const std::string& open_journal, StopToken stop) {
  if (unchanged_ && catalog.journal_files.size() == 1 && state_hash(catalog) == *unchanged_) {
    if (open_journal.empty()) discard_file(catalog.journal_files.front().path);
    return;
  }
  unchanged_.reset();
  const std::vector<Catalog::JournalFile> absorbed = catalog.journal_files;
  const std::string draft = paths_.draft(unique_id());
  try {
    write_draft(std::move(catalog), draft, stop);
    replace_archive(draft);
  } catch (...) {
    discard_file(draft);
    throw;
  }
  after_step(PublishStep::renamed);
  sync_folder_of(paths_.archive());
  after_step(PublishStep::folder_synced);
  for (const Catalog::JournalFile& journal : absorbed) {
    // One that has grown belongs to a writer that has woken, and has yet to notice us.
    if (journal.path == open_journal || file_size(journal.path) > journal.size) continue;
    discard_file(journal.path);
    after_step(PublishStep::journal_deleted);
  }
}

}  // namespace etasweep
