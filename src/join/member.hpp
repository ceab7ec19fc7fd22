// An invocation that computes for the leader, and stands ready to succeed it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "join/letters.hpp"
#include "lease/lease.hpp"

namespace etasweep::joining {

struct MemberSetting {
  std::string folder;
  Keys keys;
  std::string introduction;
  std::size_t seats = 1;
  double term = lease::term_seconds();

  /// Readies our workers for the leader's times. `crowd` counts those of all invocations.
  std::function<Workers&(const Times& times, std::size_t crowd)> brief;

  /// Told of each new leader, and whether we can compute for it.
  std::function<void(const std::string& leader, bool helps)> follow = [](const std::string&, bool) {};
};

class Member {
 public:
  enum class News {
    none,
    leads,      ///< It has taken the lease.
    concluded,  ///< The leader has finished the same job as ours.
    unsuited,   ///< A new leader has other times, and needs a new Member.
    stop        ///< One of our own workers was told to stop.
  };

  /// `lease` is the archive's, which is not held.
  Member(lease::Site& site, MemberSetting setting, lease::Lease& lease);

  /// Exchanges letters if that is due, and else waits for our workers for at most `seconds`.
  News step(double seconds);
  double next_exchange() const { return due_; }

  /// Stops our workers, and leaves what they have in the card, for the present or the next leader.
  void leave();

  /// After `concluded`.
  std::uint64_t failed_points() const { return failed_points_; }
  std::uint64_t runs_done() const { return runs_done_; }
  std::uint64_t theories_done() const { return theories_done_; }

 private:
  struct Waiting {
    BundleId id;
    Bundle bundle;
    double since = 0;
  };
  struct Running {
    BundleId id;
    double expected_end = 0;
  };

  News exchange();
  News obey(Orders& orders);
  void enrol();
  void withdraw();
  void write_card();
  void start_waiting_bundles();
  void take(Delivery delivery);
  void answer(BundleId id, Report report, Fate fate);
  double room_seconds() const;

  lease::Site& site_;
  MemberSetting setting_;
  lease::Lease& lease_;
  std::string name_;
  std::unique_ptr<lease::Sheet> sheet_;
  Card card_;
  Workers* workers_ = nullptr;
  std::vector<std::size_t> idle_;
  std::deque<Waiting> waiting_;
  std::map<std::size_t, Running> running_;  // By worker.
  BundleId last_orders_;                    // The leader and its beat.
  double last_heard_;
  double period_ = least_period;
  double due_ = 0;
  bool concluded_ = false;
  std::uint64_t failed_points_ = 0;
  std::uint64_t runs_done_ = 0;
  std::uint64_t theories_done_ = 0;
};

}  // namespace etasweep::joining
