#include "store/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/text.hpp"

namespace etasweep {
namespace {

constexpr std::uint32_t not_taken = std::numeric_limits<std::uint32_t>::max();

// Where the other catalog's archives, journals and invocations are in the joined one.
struct Renumbering {
  std::size_t first_archive;
  std::size_t first_journal;
  std::vector<std::int32_t> invocations;

  std::int32_t invocation(std::int32_t old) const {
    return old < 0 ? old : invocations.at(static_cast<std::size_t>(old));
  }
};

auto worth(const StudyState& study, const PointState& state) {
  return std::tuple(bool{state.has_values}, state.runs, study.time_sets[state.time_set].size(),
                    state.revision, state.theory_revision, !state.is_stale);
}

class StudyMerge {
 public:
  StudyMerge(StudyState& study, const StudyState& other, const std::string& other_name,
             const Renumbering& numbers)
      : study_(study), other_(other), other_name_(other_name), numbers_(numbers) {}

  bool merge(Shard shard) {
    if (const auto unlike = differences(study_.header, other_.header); !unlike.empty())
      refuse(join(unlike, "; "));
    PointTable taken(other_.points.width());
    std::vector<std::uint32_t> rows(other_.points.size(), not_taken);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Point point = other_.point(row);
      if (shard.count > 1 && !shard.owns(point)) continue;
      rows[row] = static_cast<std::uint32_t>(taken.size());
      taken.add(point.values());
    }
    const std::size_t size_before = study_.points.size() + study_.header.times.size();
    study_.join_times(other_.header.times);
    const std::vector<std::uint32_t> joined = study_.join_points(taken);
    changed_ = study_.points.size() + study_.header.times.size() > size_before;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows[row] == not_taken) continue;
      rows[row] = joined[rows[row]];
      merge_point(study_.states[rows[row]], row);
    }
    merge_pieces(rows);
    return changed_;
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw InputError(fmt::format("{}: study '{}' cannot be merged with the one before it: {}", other_name_,
                                 other_.header.name, reason));
  }

  void merge_point(PointState& own, std::size_t other_row) {
    PointState theirs = other_.states[other_row];
    if (own.runs > 0 && theirs.runs > 0 && own.engine != theirs.engine) {
      refuse(fmt::format("engine is {}, but was {} for the point {}", engine_name(theirs.engine),
                         engine_name(own.engine), other_.point(other_row).identity()));
    }
    const bool take_theirs = worth(other_, theirs) > worth(study_, own);
    theirs.time_set = study_.time_set_index(other_.time_sets[theirs.time_set]);
    theirs.message = study_.message_index(other_.messages[theirs.message]);
    theirs.source = static_cast<std::uint16_t>(theirs.source + numbers_.first_archive);
    theirs.invocation = numbers_.invocation(theirs.invocation);
    if (take_theirs) std::swap(own, theirs);
    changed_ = changed_ || take_theirs;

    // What the other side still wanted, this one wants too.
    own.runs_wanted = std::max(own.runs_wanted, theirs.runs_wanted);
    own.is_stale = own.is_stale || (theirs.is_stale && theirs.time_set == own.time_set);
    own.in_plan = own.in_plan || theirs.in_plan;
    if (own.message == 0) own.message = theirs.message;
    if (own.engine == Engine::none) own.engine = theirs.engine;
  }

  // Pieces of two recipes cannot be kept side by side. Parts of an ensemble can be computed again, but a
  // finished point that is only in a journal must not be dropped.
  void merge_pieces(const std::vector<std::uint32_t>& rows) {
    if (other_.pieces.empty()) return;
    if (study_.pieces.empty()) study_.recipe = other_.recipe;
    for (Piece piece : other_.pieces) {
      if (rows[piece.row] == not_taken) continue;
      if (study_.recipe != other_.recipe) {
        if (!other_.assemble(piece.row).complete()) continue;
        refuse("both have unpublished work, for other times or by another release; run its job again first");
      }
      piece.row = rows[piece.row];
      piece.journal = static_cast<std::uint16_t>(piece.journal + numbers_.first_journal);
      study_.pieces.push_back(piece);
      changed_ = true;
    }
    study_.sort_pieces();
  }

  StudyState& study_;
  const StudyState& other_;
  const std::string& other_name_;
  const Renumbering& numbers_;
  bool changed_ = false;
};

}  // namespace

bool merge_catalog(Catalog& catalog, Catalog other, const std::string& other_name, Shard shard) {
  Renumbering numbers{.first_archive = catalog.archives.size(), .first_journal = catalog.journals.size()};
  if (std::max(numbers.first_archive + other.archives.size(), numbers.first_journal + other.journals.size()) >
      std::numeric_limits<std::uint16_t>::max()) {
    throw InputError("more than 65535 archives or journals cannot be merged at once; merge them in groups");
  }
  for (const Invocation& invocation : other.invocations)
    numbers.invocations.push_back(catalog.invocation_row(invocation));
  for (ArchiveReader& archive : other.archives) catalog.archives.push_back(std::move(archive));
  for (Catalog::Journal& journal : other.journals) {
    catalog.journals.push_back({std::move(journal.reader), numbers.invocation(journal.invocation)});
  }
  bool changed = false;
  for (const auto& [name, theirs] : other.studies) {
    StudyState& study = catalog.studies.try_emplace(name, theirs.header).first->second;
    changed = StudyMerge(study, theirs, other_name, numbers).merge(shard) || changed;
  }
  return changed;
}

}  // namespace etasweep
