// MPI as the sweep uses it: tagged byte strings between rank 0 and the others, from one thread.
// Nothing here spins while it waits, as MPI's own blocking calls do.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace etasweep::mpi {

enum class Tag { greeting = 1, briefing, bundle, report, stop, dismissal, farewell, pulse };

struct Message {
  int rank = 0;
  Tag tag = Tag::greeting;
  std::string bytes;
};

/// Starts MPI and ends it. There is one in a process.
class World {
 public:
  /// Throws InputError if the launcher belongs to another MPI.
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Returns at once; the message leaves during later calls.
  void send(int rank, Tag tag, std::string bytes = {});

  /// A message from any rank, if one has come.
  std::optional<Message> poll();

  /// Sleeps until one comes.
  Message wait();

  /// As `wait`, for at most about `seconds`.
  std::optional<Message> wait_for(double seconds);

  /// Whether a message has yet to leave, so that `poll` should be called soon.
  bool is_sending() const;

  /// Ends every rank of the job.
  [[noreturn]] void abort(int status);

 private:
  struct Mail;

  std::unique_ptr<Mail> mail_;
  int rank_ = 0;
  int size_ = 1;
};

/// For a fault in the command line, which every rank sees: whether this one is to report it. It starts MPI,
/// unless that has been done, since only MPI can tell whether there are other ranks.
bool reports_for_all();

/// How long to sleep between polls after `quiet_seconds` without a message: short while messages are
/// frequent, and the wait so far over `divisor` when they are not.
double polling_pause(double quiet_seconds, double longest, double divisor = 50);

}  // namespace etasweep::mpi
