// One writer at a time. The lock is the kernel's, so it ends with its process however that ends.
#pragma once

#include <optional>

#include "store/archive_paths.hpp"
#include "store/file.hpp"

namespace etasweep {

class WriterLock {
 public:
  /// Throws IoError if another process holds the lock.
  explicit WriterLock(const ArchivePaths& paths);
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock();

  /// False on a file system that has no locks.
  bool exclusive() const { return exclusive_; }

 private:
  std::optional<File> file_;
  bool exclusive_ = false;
};

/// Whether a process holds the lock. It only asks, and so cannot get in a writer's way.
bool is_being_written(const ArchivePaths& paths);

}  // namespace etasweep
