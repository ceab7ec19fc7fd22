// The files that belong to an archive, all beside it and named after it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace etasweep {

class ArchivePaths {
 public:
  /// Follows a symbolic link, so that every name of an archive leads to the same lock and journals.
  explicit ArchivePaths(const std::string& archive);

  const std::string& archive() const { return archive_; }
  bool archive_exists() const;
  std::string lock() const { return archive_ + ".lock"; }

  /// The folder through which other invocations join the writer.
  std::string members() const { return archive_ + ".join"; }

  /// The folder of saved engine states.
  std::string states() const { return archive_ + ".states"; }
  std::string state(const std::string& name) const { return states() + "/" + name; }

  /// The names within that folder, sorted.
  std::vector<std::string> saved_states() const;

  /// Where a publication is written before it replaces the archive.
  std::string draft(const std::string& id) const { return archive_ + "." + id + ".draft"; }
  std::vector<std::string> drafts() const { return siblings(16, ".draft"); }

  /// Journals sort by `number`, which is the order in which they are replayed.
  std::string journal(std::size_t number, const std::string& id) const;
  std::vector<std::string> journals() const { return siblings(25, ".journal"); }

  /// Differs once the archive has been created, replaced or written to.
  std::string fingerprint() const;

 private:
  std::vector<std::string> siblings(std::size_t tag_length, const std::string& suffix) const;

  std::string archive_;
};

/// Calls `read` again if it throws and one of the archives has been published meanwhile. On NFS a file that
/// is replaced or removed is lost to its readers too, and would seem damaged.
void read_until_undisturbed(const std::vector<ArchivePaths>& archives, const std::function<void()>& read);

/// The size and time of last change of a file, as text; empty if it is missing.
std::string file_fingerprint(const std::string& path);

}  // namespace etasweep
