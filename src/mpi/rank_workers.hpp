// Workers on other ranks. Each rank runs a ThreadPool, and its main thread only passes messages:
//
//   rank → master   greeting, then a report for each bundle, stop if it got a signal, and farewell
//   master → rank   briefing, bundles and perhaps stop; then dismissal, which may also come first
#pragma once

#include <memory>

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

  /// Must come before the first bundle.
  void brief(const Briefing& briefing, const Models& models);

  std::size_t size() const override;
  void send(std::size_t worker, Bundle bundle) override;
  std::optional<Delivery> receive(double seconds) override;
  void stop() override;
  bool wants_stop() const override { return wants_stop_; }

 private:
  void tell_all(Tag tag, const std::string& bytes = {});

  World& world_;
  std::size_t threads_;
  std::size_t own_threads_;
  std::size_t ranks_per_host_ = 1;
  std::unique_ptr<ThreadPool> own_pool_;
  Stopwatch quiet_;
  bool wants_stop_ = false;
};

/// Any other rank's side. Returns when it is dismissed.
void serve(World& world, const Models& models, StopToken signalled);

}  // namespace etasweep::mpi
