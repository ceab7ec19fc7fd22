#include "store/replay.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

namespace etasweep {
namespace {

void expect_in_journal(bool holds) {
  if (!holds) throw IoError("a record is inconsistent");
}

bool rising(const std::vector<double>& times) {
  const auto out_of_order = [](double a, double b) { return !(a < b); };
  return std::adjacent_find(times.begin(), times.end(), out_of_order) == times.end() &&
         (times.empty() || !std::isnan(times.front()));
}

void check_plan(const Plan& plan, const StudyHeader& header) {
  const std::size_t size = plan.points.size();
  expect_in_journal(plan.points.width() == plan.parameters.size() && plan.runs.size() == size &&
                    plan.engines.size() == size);
  expect_in_journal(rising(plan.recipe.times) && rising(header.times) && rising(plan.job_times));
  for (std::size_t column = 0; column < plan.parameters.size(); ++column) {
    const std::size_t index = find_parameter(header.schema(), plan.parameters[column]);
    expect_in_journal(index < header.schema().size());
    const Parameter& parameter = header.schema()[index];
    if (parameter.is_number()) continue;
    for (const double value : plan.points.levels(column))
      expect_in_journal(std::isnan(value) || parameter.accepts(value));
  }
  for (std::size_t row = 1; row < size; ++row)
    expect_in_journal(plan.points.compare(row - 1, plan.points, row) < 0);
}

// The points of an adaptive plan come a few at a time. They join the study all at once, at the journal's end,
// so that the cost stays linear; until then, a point's row is its place in the order of their coming.
class GrowingPlan {
 public:
  explicit GrowingPlan(Plan plan) : plan_(std::move(plan)) { expect_in_journal(plan_.runs.empty()); }

  void extend(const Extension& more, bool first_time) {
    const std::size_t size = more.numbers.size();
    expect_in_journal(more.points.width() == plan_.points.width() && more.points.size() == size &&
                      more.runs.size() == size && more.engines.size() == size);
    has_begun_ = true;
    for (std::size_t i = 0; i < size; ++i) {
      const auto [entry, added] = rows_.try_emplace(more.numbers[i], plan_.runs.size());
      if (added) {
        plan_.points.add(more.points.row(i));
        plan_.runs.push_back(0);
        plan_.engines.push_back(more.engines[i]);
        is_retried_.push_back(first_time);
      }
      plan_.runs[entry->second] = more.runs[i];
    }
  }

  /// Empty if the point's extension was in a damaged stretch.
  std::optional<Piece> piece_of(std::uint32_t number) const {
    const auto found = rows_.find(number);
    if (found == rows_.end()) return std::nullopt;
    return Piece{.row = found->second, .engine = plan_.engines[found->second]};
  }

  /// Returns the study's row for each of its own.
  std::vector<std::uint32_t> join(StudyState& study) {
    std::vector<std::uint32_t> rows = plan_.points.sort_unique();
    expect_in_journal(plan_.points.size() == rows.size());
    const std::vector<std::uint32_t> runs = plan_.runs;
    const std::vector<Engine> engines = plan_.engines;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      plan_.runs[rows[i]] = runs[i];
      plan_.engines[rows[i]] = engines[i];
    }
    check_plan(plan_, study.header);
    const std::vector<std::uint32_t> joined = study.apply(plan_, false);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = joined[rows[i]];
      if (is_retried_[i]) study.states[rows[i]].message = 0;
    }
    study.awaits_points = !has_begun_;
    return rows;
  }

 private:
  Plan plan_;
  std::unordered_map<std::uint32_t, std::uint32_t> rows_;  // By number.
  std::vector<bool> is_retried_;
  bool has_begun_ = false;
};

class Replay {
 public:
  Replay(Catalog& catalog, JournalReader reader, std::int32_t invocation)
      : catalog_(catalog), journal_(static_cast<std::uint16_t>(catalog.journals.size())) {
    if (catalog.journals.size() >= std::numeric_limits<std::uint16_t>::max())
      throw IoError("too many journals");
    catalog.journals.push_back({std::move(reader), invocation});
  }

  /// Plans, which come first, and their extensions are always read. Of the rest, the archive has what lies
  /// before `absorbed`. Returns the end of the last whole record.
  std::uint64_t run(std::uint64_t offset, std::uint64_t absorbed, StopToken stop) {
    JournalReader& reader = catalog_.journals[journal_].reader;
    bool in_plans = true;
    while (const std::optional<Frame> frame = reader.next(offset)) {
      stop.poll();
      in_plans = in_plans && frame->kind == RecordKind::plan;
      if (in_plans) {
        take_plan(from_bytes<Plan>(frame->record), frame->offset >= absorbed);
      } else if (frame->kind == RecordKind::extension) {
        take_extension(from_bytes<Extension>(frame->record), frame->offset >= absorbed);
      } else if (frame->offset >= absorbed) {
        take_outcome(*frame);
      }
      offset = in_plans || may_grow_ ? frame->end : std::max(frame->end, absorbed);
    }
    for (auto& [number, target] : targets_) finish(target);
    return std::max(offset, absorbed);
  }

 private:
  struct Target {
    StudyState* study;
    std::vector<std::uint32_t> rows;
    std::vector<Engine> engines;

    // Of an adaptive plan, with the rows that it has until it joins the study.
    std::optional<GrowingPlan> growing;
    std::deque<Piece> pieces;
    std::map<std::uint32_t, std::uint32_t> messages;
    std::map<std::uint32_t, Finding> findings;
  };

  static void finish(Target& target) {
    StudyState& study = *target.study;
    if (target.growing) {
      const std::vector<std::uint32_t> rows = target.growing->join(study);
      for (; !target.pieces.empty(); target.pieces.pop_front()) {
        Piece& piece = study.pieces.emplace_back(target.pieces.front());
        piece.row = rows[piece.row];
      }
      for (const auto& [row, message] : target.messages) study.states[rows[row]].message = message;
      for (const auto& [row, finding] : target.findings) study.findings[rows[row]] = finding;
    }
    study.sort_pieces();
  }

  void take_extension(const Extension& extension, bool first_time) {
    const auto found = targets_.find(extension.plan);
    if (found == targets_.end()) return;
    std::optional<GrowingPlan>& growing = found->second.growing;
    if (!growing) throw IoError("a record extends a plan that is not adaptive");
    growing->extend(extension, first_time);
  }

  void take_plan(Plan plan, bool first_time) {
    const StudyHeader header = plan.study.declared(catalog_.models);
    check_plan(plan, header);
    const bool is_carried = catalog_.journals[journal_].invocation < 0;
    for (const auto& [number, target] : targets_)
      expect_in_journal(is_carried || target.study->header.name != header.name);
    StudyState& study = catalog_.open_study(header, plan.overwrite && first_time);
    study.awaits_points = false;
    if (!plan.quest.strategy.empty()) {
      expect_in_journal(!is_carried);
      may_grow_ = true;
      Target& target = targets_[plan.number] = {&study};
      target.growing.emplace(std::move(plan));
      return;
    }
    const std::size_t known_points = study.points.size();
    std::vector<std::uint32_t> rows = is_carried ? study.adopt(plan) : study.apply(plan, first_time);
    expect_in_journal(!is_carried || study.points.size() == known_points);
    targets_[plan.number] = {&study, std::move(rows), std::move(plan.engines)};
  }

  void take_outcome(const Frame& frame) {
    if (frame.kind == RecordKind::guest) catalog_.invocation_row(from_bytes<Invocation>(frame.record));
    if (frame.kind == RecordKind::forecast) catalog_.forecast = from_bytes<Forecast>(frame.record);
    if (frame.kind != RecordKind::theory && frame.kind != RecordKind::block &&
        frame.kind != RecordKind::failure && frame.kind != RecordKind::finding)
      return;
    Transfer io = Transfer::reading(frame.record);
    std::uint32_t plan = 0;
    std::uint32_t point = 0;
    io(plan, point);
    const auto found = targets_.find(plan);
    if (found == targets_.end()) return;  // Its plan was in a damaged stretch.
    Target& target = found->second;
    expect_in_journal(target.growing || (point < target.rows.size() && frame.kind != RecordKind::finding));
    const std::optional<Piece> named =
        target.growing ? target.growing->piece_of(point)
                       : Piece{.row = target.rows[point], .engine = target.engines[point]};
    if (!named) return;
    Piece piece{.offset = frame.offset, .row = named->row, .journal = journal_, .engine = named->engine};
    if (frame.kind == RecordKind::finding) {
      const strategy::Result& result = (target.findings[piece.row] = from_bytes<Finding>(io.unread())).result;
      expect_in_journal(result.outcome <= strategy::Outcome::failed &&
                        result.remark <= strategy::Remark::partly_undefined);
      return;
    }
    if (frame.kind == RecordKind::failure) {
      (target.growing ? target.messages[piece.row] : target.study->states[piece.row].message) =
          target.study->message_index(from_bytes<std::string>(io.unread()));
      return;
    }
    if (frame.kind == RecordKind::block) {
      io(piece.begin, piece.end);
      expect_in_journal(piece.begin < piece.end);
    }
    (target.growing ? target.pieces : target.study->pieces).push_back(piece);
  }

  Catalog& catalog_;
  std::uint16_t journal_;
  std::map<std::uint32_t, Target> targets_;
  bool may_grow_ = false;
};

}  // namespace

void replay_journal(Catalog& catalog, JournalReader reader, const std::string& path, StopToken stop) {
  const std::optional<Frame> first = reader.next(0);
  if (!first) {
    catalog.journal_files.push_back({path, std::nullopt, reader.size()});
    return;
  }
  if (first->kind != RecordKind::opening) {
    catalog.warnings.push_back(path + " is damaged at its start and cannot be used; it is left as it is");
    return;
  }
  if (from_bytes<std::uint64_t>(first->record) > archive_format_version) {
    throw InputError(path + ": the journal is of a newer format; use a newer release");
  }
  const auto opening = from_bytes<Opening>(first->record);
  if (catalog.archive_id.empty()) catalog.archive_id = opening.archive_id;
  if (opening.archive_id != catalog.archive_id) {
    catalog.warnings.push_back(path + " belongs to another archive of the same name; it is left as it is");
    return;
  }
  catalog.journal_files.push_back({path, opening.plans, reader.size()});
  catalog.forecast.reset();
  const std::int32_t row = catalog.invocation_row(opening.invocation);
  const auto index = static_cast<std::size_t>(row);
  const std::uint64_t absorbed =
      Replay(catalog, std::move(reader), row).run(first->end, catalog.invocations[index].journal_bytes, stop);
  catalog.invocations[index].journal_bytes = absorbed;
}

void replay_unfinished(Catalog& catalog, std::string frames) {
  Replay(catalog, JournalReader(std::move(frames)), -1).run(0, 0, {});
}

}  // namespace etasweep
