// A right that one process holds for as long as it shows signs of life in a file, whatever the file system's
// locks are worth. A holder that was frozen may wake to find it gone, so it must ask before it does harm.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "lease/site.hpp"

namespace etasweep::lease {

/// The silence after which a process on another host counts as lost: $ETASWEEP_LEASE, or else 20 s.
/// Throws InputError if that variable is no time.
double term_seconds();

/// Measures for how long something has shown no change, on the observer's own clock. A long gap between two
/// looks hardly counts: the observer itself, or the file server, was then not running.
class Silence {
 public:
  /// Returns the silence so far. `pause` is the time that the observer means to leave between looks.
  double look(double now, bool changed, double pause) {
    seconds_ = changed || last_look_ < 0 ? 0 : seconds_ + std::min(now - last_look_, 2 * pause + 0.25);
    last_look_ = now;
    return seconds_;
  }

 private:
  double seconds_ = 0;
  double last_look_ = -1;
};

/// What a lease's file says.
struct Holder {
  Process process;
  std::string token;

  /// Empty for any other text, such as the lock of release 1.0.
  static std::optional<Holder> parse(const std::string& text);
};

class Lease {
 public:
  /// Holds nothing yet.
  Lease(Site& site, std::string path, double term = term_seconds());
  Lease(Lease&&) = default;
  Lease& operator=(Lease&&) = delete;
  ~Lease();

  /// One attempt, to be repeated about every `pause` seconds. It succeeds if there is no holder, or if that
  /// has ended or been silent for the term. Of several that try, one does.
  bool try_take(double pause);

  /// After a failed attempt: whether the holder is known to be alive, if perhaps frozen, and who it is.
  bool rival_is_alive() const { return rival_is_alive_; }
  const std::string& rival() const { return rival_; }

  /// Whether it was taken from a holder that never gave it up.
  bool was_seized() const { return was_seized_; }

  /// Gives a sign of life, which is due every `beat_seconds`. False once the lease is lost.
  bool renew();
  double beat_seconds() const { return term_ / 20; }

 private:
  struct Watch {
    std::string text;
    Silence silence;
  };

  std::unique_ptr<Sheet> take(const std::string& path, double pause, std::size_t depth);
  bool is_abandoned(const std::string& path, const std::string& text, double pause, std::size_t depth);
  bool is_ours() const;
  std::string own_text() const;

  Site& site_;
  std::string path_;
  double term_;
  Holder self_;
  std::uint64_t beats_ = 0;
  std::unique_ptr<Sheet> sheet_;
  std::vector<Watch> watches_;  // The lease, the claim to succeed its holder, the claim to that, and so on.
  std::string rival_;
  bool rival_is_alive_ = false;
  bool was_seized_ = false;
};

}  // namespace etasweep::lease
