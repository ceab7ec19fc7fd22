// Gets the readings that the strategies of one study ask for: from what is stored, or else from new work.
#pragma once

#include <optional>
#include <unordered_map>
#include <utility>

#include "store/evidence.hpp"
#include "store/pending_plan.hpp"
#include "strategy/adaptation.hpp"

namespace etasweep {

/// Where a reading goes: to a unit of the study, as the answer to one of its questions.
struct Asker {
  std::uint32_t unit = 0;
  std::uint32_t question = 0;
};

struct Answer {
  Asker asker;
  std::optional<strategy::Reading> reading;  ///< Empty if the point has failed.
};

/// With a `precision`, it doubles a point's runs until that is met, and only then answers.
class Prober {
 public:
  /// `study` must outlive this.
  Prober(const Study& study, const Plan& plan, std::vector<std::pair<Hash128, Evidence>> evidence);

  /// For at least `runs` runs, of the `most_runs` that the point may take.
  void ask(const Placed& point, std::uint32_t runs, std::uint32_t most_runs, std::optional<Asker> asker);

  /// Takes a theory, block or failure record of this plan.
  void take(RecordKind kind, std::string_view record);

  /// The number by which records name a point that has been asked for.
  std::uint32_t enlist(const std::vector<double>& values);

  // What has come of that since each was last taken.
  std::vector<Answer> take_answers() { return std::exchange(answers_, {}); }
  std::vector<Span> take_spans() { return std::exchange(spans_, {}); }
  Extension take_extension();

  std::vector<double> values_of(std::uint32_t number) const { return points_.row(number); }
  Engine engine_of(std::uint32_t number) const { return listed_[number]->evidence.engine; }
  std::uint32_t runs_of(std::uint32_t number) const { return listed_[number]->evidence.runs_wanted; }

  /// Counts what has been asked for so far; it lists no spans.
  const Remainder& counts() const { return counts_; }
  std::uint64_t points_asked() const { return points_asked_; }

  /// The runs that `precision` is expected to add to those that have been asked for.
  double runs_ahead() const { return runs_ahead_; }

  /// The points that have taken all their runs without meeting it.
  std::uint64_t imprecise_points() const { return imprecise_; }

 private:
  enum class Stage : std::uint8_t { unasked, computing, settled, failed };

  struct Entry {
    Evidence evidence;
    strategy::Reading reading;
    std::vector<Asker> askers;
    std::optional<std::uint32_t> number;
    std::uint32_t least_runs = 0;
    std::uint32_t most_runs = 0;
    float runs_ahead = 0;
    Stage stage = Stage::unasked;
  };

  struct KeyHash {
    std::size_t operator()(const Hash128& key) const { return key.low; }
  };

  Point point_of(std::vector<double> values) const { return {study_.header.schema(), std::move(values)}; }
  void pursue(Entry& entry, const Point& point);
  void order(Entry& entry, const Point& point, std::uint32_t runs);
  std::uint32_t list(Entry& entry, const std::vector<double>& values);
  double read(Entry& entry, const Point& point) const;
  void answer(Entry& entry, Stage stage);

  const Study& study_;
  const Adaptation& adaptation_;
  Watch watch_;
  std::unordered_map<Hash128, Entry, KeyHash> entries_;
  std::vector<Entry*> listed_;  // By number, as are the points.
  PointTable points_;

  std::vector<Answer> answers_;
  std::vector<Span> spans_;
  Extension extension_;
  Remainder counts_;
  std::uint64_t points_asked_ = 0;
  std::uint64_t imprecise_ = 0;
  double runs_ahead_ = 0;
};

}  // namespace etasweep
