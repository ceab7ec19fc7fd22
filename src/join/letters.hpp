// How invocations that share nothing but a file system work on one sweep. The one that holds the archive's
// lease leads: it is an ordinary master. Each other is a member, and has two files in one folder:
//
//   NAME.card     the member writes it: a sign of life, what it holds, and how much more it can take
//   NAME.orders   the leader writes it: bundles, and which of those held it has no more use for
//
// Each file says all that is not yet acknowledged, and is written over. So one that is missed or torn costs
// only time, and a new leader learns from the cards all that the old one knew.
#pragma once

#include <algorithm>
#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "core/hash.hpp"
#include "lease/site.hpp"
#include "sweep/task.hpp"

namespace etasweep::joining {

using Times = std::vector<std::vector<double>>;  ///< By study.

struct BundleId {
  std::uint64_t leader = 0;
  std::uint64_t serial = 0;  ///< From 1.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the 0 that the compiler compares with.
  auto operator<=>(const BundleId&) const = default;
};

/// A bundle that a member has taken, until the leader settles it.
struct Held {
  BundleId id;
  std::vector<Task> only_task;  ///< If it has just one. Those are the long ones, which a new leader adopts.
  bool answered = false;
  Fate fate = Fate::leaves;
  Report report;

  void transfer(Transfer& io) { io(id, only_task, answered, fate, report); }
};

/// What two invocations have in common.
struct Keys {
  Hash128 studies;  ///< If equal, either can compute the other's tasks.
  Hash128 job;      ///< If equal, the sweep of either is complete when the other's is.
};

struct Card {
  lease::Process process;
  Keys keys;
  std::string introduction;  ///< For the archive's provenance; empty once a leader has had it.
  std::uint64_t beat = 0;
  double pause = 0;  ///< Until its next beat.
  Hash128 times;     ///< Of those that its workers were briefed with.
  std::uint64_t seats = 0;
  double room_seconds = 0;
  BundleId received;  ///< The last.
  std::vector<Held> held;
  bool leaves = false;

  void transfer(Transfer& io) {
    io(process, keys, introduction, beat, pause, times, seats, room_seconds, received, held, leaves);
  }
};

struct Order {
  std::uint64_t serial = 0;
  Bundle bundle;

  void transfer(Transfer& io) { io(serial, bundle); }
};

struct Orders {
  std::uint64_t leader = 0;
  std::string leader_name;
  Keys keys;
  std::uint64_t beat = 0;
  double period = 0;
  std::uint64_t workers = 0;  ///< Of all invocations.
  Times times;                ///< Empty if the member has them.
  std::vector<Order> bundles;
  std::vector<BundleId> settled;
  bool concluded = false;  ///< The leader's sweep is over and published.
  std::uint64_t failed_points = 0;

  void transfer(Transfer& io) {
    io(leader, leader_name, keys, beat, period, workers, times, bundles, settled, concluded, failed_points);
  }
};

inline constexpr double least_period = 0.05;

/// How often each file is read. It grows with the members, so that the file server's load does not.
inline double period_for(std::size_t members) {
  return std::max(least_period, static_cast<double>(members) / 80);
}

/// How much work a member keeps in hand for each seat, so as not to run dry before the next orders.
inline double horizon_for(double period) { return std::max(0.25, 3.5 * period); }

/// What a bundle takes of a member's room. One that is longer than the horizon fills one seat.
inline double share_of_room(const Bundle& bundle, double period) {
  const double horizon = horizon_for(period);
  return std::clamp(bundle.expected_seconds, horizon / 16, horizon);
}

inline std::string card_path(const std::string& folder, const std::string& name) {
  return folder + "/" + name + ".card";
}

inline std::string orders_path(const std::string& folder, const std::string& name) {
  return folder + "/" + name + ".orders";
}

/// The names of those that have a file in the folder, sorted.
std::vector<std::string> member_names(lease::Site& site, const std::string& folder);

/// With its length and checksum.
std::string sealed(std::string_view letter);

/// Empty for a file that was read while it was being written.
std::optional<std::string_view> unsealed(std::string_view file);

template <class Letter>
std::optional<Letter> open_letter(std::string_view file) {
  const std::optional<std::string_view> bytes = unsealed(file);
  return bytes ? std::optional(from_bytes<Letter>(*bytes)) : std::nullopt;
}

}  // namespace etasweep::joining
