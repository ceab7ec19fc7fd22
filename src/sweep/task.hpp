// What passes between the master and a worker, be that a thread or another rank.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/records.hpp"

namespace etasweep {

/// A point's theory, or its runs [begin, end), or both.
struct Task {
  std::uint32_t plan = 0;
  std::uint32_t point = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool theory = false;
  bool ends_ensemble = false;  ///< The point has no runs after these.
  Engine engine = Engine::none;
  std::vector<double> values;             ///< The point itself: workers hold no table of points.
  std::vector<std::string> saved_states;  ///< The names of those that the point has, sorted.

  void transfer(Transfer& io) {
    io(plan, point, begin, end, theory, ends_ensemble, engine, values, saved_states);
  }
};

struct Bundle {
  std::vector<Task> tasks;
  double budget_seconds = 0;  ///< After this long, the worker reports what it has and gives back the rest.
  double expected_seconds = 0;
  bool isolated = false;  ///< To be computed in a process of its own, since it may kill that.

  void transfer(Transfer& io) { io(tasks, budget_seconds, expected_seconds, isolated); }
};

/// How far a task got. Its theory comes before its runs.
struct TaskProgress {
  std::uint32_t runs_done = 0;
  float theory_seconds = 0;
  float run_seconds = 0;
  std::uint16_t theory_done = 0;
  std::uint16_t failed = 0;
};

struct Report {
  std::vector<TaskProgress> tasks;        ///< For the first tasks of the bundle; any others were not begun.
  std::string frames;                     ///< The results, ready for the journal.
  std::vector<std::string> spent_states;  ///< Files to delete once the frames are stored.
  std::vector<std::string> messages;      ///< Failures and warnings, for the user.

  void transfer(Transfer& io) { io(tasks, frames, spent_states, messages); }
};

/// All that a worker needs beside its bundles.
struct Briefing {
  std::vector<PortableHeader> studies;  ///< By plan number.
  std::string state_folder;             ///< Empty if states are not to be saved.
  double seconds_between_saves = 2;
  std::vector<std::string>
      worker_command;  ///< For isolated bundles; empty if this program cannot serve them.

  void transfer(Transfer& io) { io(studies, state_folder, seconds_between_saves, worker_command); }
};

/// What has become of a worker that answers.
enum class Fate : std::uint8_t {
  stays,
  leaves,   ///< It takes no further bundle, unless it comes again as a newcomer.
  stopped,  ///< It leaves, and may have saved the state of a run.
  lost      ///< The same, and it has died or fallen silent, perhaps of its bundle.
};

struct Delivery {
  std::size_t worker = 0;
  Report report;
  Fate fate = Fate::stays;
};

struct Crowd {
  std::size_t workers = 0;   ///< Those that compute at one time, guests included.
  double guest_seconds = 0;  ///< How long it takes to reach a guest, and so how long its bundles should last.
};

/// Workers as the master sees them. Each answers every bundle with one report. Those numbered from `size()`
/// on are guests, which belong to other invocations.
class Workers {
 public:
  virtual ~Workers() = default;

  virtual std::size_t size() const = 0;
  virtual void send(std::size_t worker, Bundle bundle) = 0;

  /// Sleeps until there is a report, or for about `seconds`.
  virtual std::optional<Delivery> receive(double seconds) = 0;

  /// Has every worker report within a second, whether it is done or not.
  virtual void stop() = 0;

  /// Whether one of them was told to stop by someone other than the master.
  virtual bool wants_stop() const { return false; }

  /// Those that have become idle otherwise than by a delivery.
  virtual std::vector<std::size_t> take_newcomers() { return {}; }
  virtual Crowd crowd() const { return {size()}; }

  /// What guests have under way, or have finished, for an earlier master. Points are by its numbering.
  virtual std::vector<Task> inherited_tasks() const { return {}; }

  /// Makes one of those the bundle of a new worker, which is returned. `point` is by our numbering.
  virtual std::size_t adopt(std::size_t /*index*/, std::uint32_t /*point*/) { return 0; }
};

}  // namespace etasweep
