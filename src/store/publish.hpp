// Replaces an archive by a newer one. HDF5 files that are written in place do not survive a kill or a full
// disk, so the file at the archive's path is never written to.
#pragma once

#include <functional>
#include <string>

#include "store/load.hpp"
#include "store/lock.hpp"

namespace etasweep {

/// In their order. A kill between any two leaves a whole archive and loses nothing.
enum class PublishStep { written, synced, verified, renamed, folder_synced, journal_deleted };

/// A guess at how long it takes to publish an archive of this size.
double seconds_to_publish(std::size_t points, double bytes);

/// The right to replace one archive, held from construction to destruction.
class Publisher {
 public:
  /// Throws InputError if the archive's folder is missing, and IoError if another process is writing it.
  Publisher(const std::string& archive, Models models);
  Publisher(const std::string& archive, Models models, lease::Lease taken);

  const ArchivePaths& paths() const { return paths_; }
  WriterLock& lock() { return lock_; }

  /// What the archive and its journals hold now.
  Catalog load(StopToken stop = {}) const;

  /// From now on, a journal that adds nothing to this catalog does not replace the archive.
  void spare_if_unchanged(const Catalog& published);

  /// Makes the catalog the archive, then deletes the journals that it came from, but for `open_journal`,
  /// which is still being written. On failure or a stop, the archive and the journals are as they were.
  void publish(Catalog catalog, const std::string& open_journal = {}, StopToken stop = {});

  /// Called after each step, so that tests can end the process there.
  std::function<void(PublishStep)> after_step = [](PublishStep) {};

 private:
  void write_draft(Catalog catalog, const std::string& draft, StopToken stop) const;
  void replace_archive(const std::string& draft);

  ArchivePaths paths_;
  WriterLock lock_;
  Models models_;
  std::optional<Hash128> unchanged_;
  std::string fingerprint_;  // Of the archive as we found it or last left it.
};

}  // namespace etasweep
