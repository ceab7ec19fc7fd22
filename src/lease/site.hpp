// All that processes on different hosts can count on to find each other: a shared file system and a clock
// each. It asks only what NFS promises: an exclusive creation and a rename are atomic, and a file that is
// opened shows what was flushed to it. A listing may be out of date, and clocks need not agree.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep::lease {

struct Process {
  std::string host;
  std::string kernel;  ///< Equal only where process ids mean the same.
  std::uint64_t id = 0;
  std::uint64_t start = 0;  ///< Tells apart the processes that have had one id.

  /// "process 17 on node3".
  std::string name() const { return "process " + std::to_string(id) + " on " + host; }

  void transfer(Transfer& io) { io(host, kernel, id, start); }
};

enum class Life { unknown, alive, ended };

/// An open file that is written over in place, so that its name never has to be looked up anew.
class Sheet {
 public:
  virtual ~Sheet() = default;

  /// Writes from the file's start, for other hosts to see. False if the file has been removed under us.
  virtual bool write(std::string_view bytes) = 0;

  /// Takes the kernel's lock on it, where there is one. Other hosts may or may not see that.
  virtual void pin() {}
};

/// Failures other than those named throw IoError.
class Site {
 public:
  virtual ~Site() = default;

  /// Seconds, by a clock that never jumps.
  virtual double now() = 0;
  virtual void sleep(double seconds) = 0;

  /// A word that no other call, process or host gives.
  virtual std::string token() = 0;
  virtual Process self() = 0;

  /// Known only of a process on this host. One that is frozen is alive.
  virtual Life life_of(const Process& process) = 0;

  /// Null if the name is taken, or its folder is missing.
  virtual std::unique_ptr<Sheet> create(const std::string& path) = 0;

  /// Null if there is no such file.
  virtual std::unique_ptr<Sheet> open(const std::string& path) = 0;
  virtual std::optional<std::string> read(const std::string& path) = 0;
  virtual bool is_pinned(const std::string& path) = 0;

  /// False if `from` is missing.
  virtual bool rename(const std::string& from, const std::string& to) = 0;

  /// A file or an empty folder, if it can.
  virtual void remove(const std::string& path) = 0;
  virtual void make_folder(const std::string& path) = 0;

  /// The names in a folder; none if it is missing.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
};

/// The real one. Any thread may use it.
Site& this_site();

}  // namespace etasweep::lease
