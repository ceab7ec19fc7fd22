// One writer at a time, on any number of hosts.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "core/error.hpp"
#include "core/stop.hpp"
#include "lease/lease.hpp"
#include "store/archive_paths.hpp"

namespace etasweep {

/// Another process has written the archive since we took it, as happens to one that was frozen for long.
class Superseded : public IoError {
 public:
  using IoError::IoError;
};

/// Throws InputError if the archive's folder is missing.
void require_folder(const ArchivePaths& paths);

/// Waits until it is known whether the archive's last writer is alive. Throws IoError if it is.
/// `tell` gets a line if that takes long.
lease::Lease take_lease(const ArchivePaths& paths, StopToken stop = {},
                        std::function<void(const std::string&)> tell = {});

/// Keeps a lease renewed, on a thread of its own.
class WriterLock {
 public:
  WriterLock(const ArchivePaths& paths, lease::Lease taken);
  explicit WriterLock(const ArchivePaths& paths) : WriterLock(paths, take_lease(paths)) {}
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock();

  /// Whether the writer before this one was killed or lost.
  bool follows_a_death() const { return lease_.was_seized(); }

  /// Throws Superseded if the last renewal found the lease lost.
  void check() const;

  /// As `check`, but asks the file system now.
  void confirm();

 private:
  void renew_regularly();

  std::string archive_;
  lease::Lease lease_;
  std::atomic<bool> lost_ = false;
  bool ending_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread renewing_;
};

struct Writer {
  std::string name;           ///< "process 17 on node3".
  double silent_seconds = 0;  ///< 0 unless it is still there, but overdue with its sign of life.
};

/// The process that holds the lock. It only asks, and so cannot get in a writer's way.
std::optional<Writer> current_writer(const ArchivePaths& paths);

inline bool is_being_written(const ArchivePaths& paths) { return current_writer(paths).has_value(); }

}  // namespace etasweep
