// Workers on other ranks. Each rank runs a ThreadPool, and its main thread only passes messages:
//
//   rank → master   greeting, then a report for each bundle, stop if it got a signal, and farewell;
//                   a pulse whenever it has long had nothing else to say
//   master → rank   any number of rounds of briefing, bundles and perhaps stop; then dismissal
//
// MPI does not report a rank that is lost or frozen, so the master goes on without one that has fallen
// silent, and takes it back if it speaks again.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "core/clock.hpp"
#include "mpi/world.hpp"
#include "sweep/thread_pool.hpp"

namespace etasweep::mpi {

/// Rank 0's side. Destroying it dismisses the other ranks, so that none is left waiting after an error.
class RankWorkers final : public Workers {
 public:
  /// `threads` compute on each rank, and on rank 0 too if `master_computes`.
  RankWorkers(World& world, std::size_t threads, bool master_computes);
  RankWorkers(const RankWorkers&) = delete;
  RankWorkers& operator=(const RankWorkers&) = delete;
  ~RankWorkers() override;

  /// The most ranks that share a host.
  std::size_t ranks_per_host() const { return ranks_per_host_; }

  /// Must come before the first bundle. A further one begins anew, even after a stop.
  void brief(const Briefing& briefing, const Models& models);

  std::size_t size() const override;
  void send(std::size_t worker, Bundle bundle) override;
  std::optional<Delivery> receive(double seconds) override;
  void stop() override;
  bool wants_stop() const override { return wants_stop_; }
  std::vector<std::size_t> take_newcomers() override { return std::exchange(newcomers_, {}); }

  /// Lets the other ranks go. False if one has not answered: MPI can then be ended only by aborting.
  bool dismiss();

  /// Told of each rank that is given up.
  std::function<void(const std::string&)> warn = [](const std::string&) {};

 private:
  struct Rank {
    std::string host;
    double last_heard = 0;  // By `listened_`.
    bool lost = false;
    bool gone = false;
  };
  enum class Seat : std::uint8_t { idle, busy, written_off, withdrawn };

  void tell_all(Tag tag, const std::string& bytes = {});
  std::size_t first_worker(int rank) const {
    return own_threads_ + static_cast<std::size_t>(rank - 1) * threads_;
  }
  std::optional<Delivery> take(const Message& message);
  void hear_from(int rank);
  void give_up_silent_ranks();

  World& world_;
  std::size_t threads_;
  std::size_t own_threads_;
  std::size_t ranks_per_host_ = 1;
  std::unique_ptr<ThreadPool> own_pool_;
  Stopwatch quiet_;
  bool wants_stop_ = false;

  std::uint32_t round_ = 0;
  std::vector<Rank> ranks_;
  std::vector<Seat> seats_;  // By worker.
  std::deque<Delivery> returned_;
  std::vector<std::size_t> newcomers_;
  double term_;
  double patience_;      // The silence that a rank is allowed just now.
  double listened_ = 0;  // Seconds in which the master was there to hear.
  Stopwatch since_check_;
  bool dismissed_ = false;
};

/// Any other rank's side. Returns when it is dismissed.
void serve(World& world, const Models& models, StopToken signalled);

}  // namespace etasweep::mpi
