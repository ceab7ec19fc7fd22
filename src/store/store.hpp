// The store as one invocation of `run` sees it: plan, append finished work, publish.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "store/planning.hpp"
#include "store/publish.hpp"

namespace etasweep {

struct StoreOptions {
  bool overwrite = false;
  Shard shard;
  std::string base;  ///< An archive, perhaps missing, whose points of this shard are taken over first.
};

class Store {
 public:
  /// Takes the lock, which is held until destruction.
  Store(const std::string& archive, Models models);
  Store(const std::string& archive, Models models, lease::Lease taken);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  Publisher& publisher() { return publisher_; }

  /// Refuses what conflicts with the archive, opens the journal, and returns what is missing.
  std::vector<PendingPlan> begin(std::vector<Study> studies, const StoreOptions& options,
                                 Invocation invocation);

  /// From now on, syncs the journal every second and publishes now and then, on threads of their own.
  void start_background_work();

  /// Appends journal frames. Once it returns, the end of this process cannot lose them.
  void append(std::string_view frames);

  /// What has gone wrong so far without stopping the sweep. Each is returned once.
  std::vector<std::string> take_warnings();

  /// A guess at how long `publish` would take now.
  double publishing_seconds() const;

  /// Ends the background work and syncs the journal, which is all that a stop needs.
  void close();

  /// After `close`: makes the journals part of the archive, and deletes them.
  void publish(StopToken stop = {});

  /// Deletes the saved states of runs that are finished, or that no point has.
  void discard_needless_states();

 private:
  void open_journal(const Catalog& catalog, const Opening& opening, const std::vector<Plan>& plans);
  void sync_regularly();
  void publish_regularly();
  bool sleep_unless_closing(double seconds);
  void warn(const std::string& warning);
  void end_background_work();

  Publisher publisher_;
  std::optional<File> journal_;
  std::size_t points_ = 0;
  std::atomic<std::uint64_t> unpublished_bytes_ = 0;
  std::atomic<bool> closing_ = false;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::string> warnings_;
  std::string sync_error_;
  std::thread syncing_;
  std::thread publishing_;
};

}  // namespace etasweep
