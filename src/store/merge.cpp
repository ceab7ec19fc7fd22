#include "store/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/text.hpp"
#include "models/widening.hpp"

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

// What one side has of a point, beside its stored values.
struct Work {
  const Recipe& recipe;
  std::vector<Piece> pieces;
  std::uint64_t runs = 0;
  bool finishes_point = false;
};

Work work_of(const StudyState& study, std::size_t row) {
  Work work{.recipe = study.recipe_of(row), .pieces = study.pieces_of(row)};
  if (work.pieces.empty()) return work;
  for (const Piece& piece : work.pieces) work.runs += piece.end - piece.begin;
  const Assembly assembly = study.assemble(row);
  work.finishes_point = assembly.complete() && !assembly.stored_suffices;
  return work;
}

class StudyMerge {
 public:
  StudyMerge(StudyState& study, const StudyState& other, const std::string& other_name,
             const Renumbering& numbers, MergeOutcome& outcome)
      : study_(study), other_(other), other_name_(other_name), numbers_(numbers), outcome_(outcome) {}

  void merge(Shard shard) {
    if (const auto unlike = differences(study_.header, other_.header); !unlike.empty())
      refuse(join(unlike, "; "));
    study_.declare(other_.header.declaration());
    PointTable taken(other_.points.width());
    std::vector<std::uint32_t> rows(other_.points.size(), not_taken);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Point point = other_.point(row);
      if (shard.count > 1 && !shard.owns(point, other_.quest.moving)) continue;
      rows[row] = static_cast<std::uint32_t>(taken.size());
      taken.add(point.values());
    }
    const std::size_t size_before = study_.points.size() + study_.header.times.size();
    study_.join_times(other_.header.times);
    const std::vector<std::uint32_t> joined = study_.join_points(taken, names_of(other_.header.schema()));
    outcome_.changed |= study_.points.size() + study_.header.times.size() > size_before;
    study_.pursue(other_.quest);
    for (const auto& [row, finding] : other_.findings) {
      if (rows[row] != not_taken) merge_finding(joined[rows[row]], finding);
    }
    std::vector<bool> drops_own_pieces(study_.points.size());
    std::vector<Piece> taken_pieces;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows[row] == not_taken) continue;
      const std::uint32_t own_row = joined[rows[row]];
      const Work own = work_of(study_, own_row);
      const Work theirs = work_of(other_, row);
      merge_point(study_.states[own_row], row);
      const Choice choice = choose_pieces(own_row, own, theirs);
      drops_own_pieces[own_row] = !choice.own;
      if (!choice.theirs) continue;
      study_.states[own_row].recipe = study_.recipe_index(theirs.recipe);
      for (Piece piece : theirs.pieces) {
        piece.row = own_row;
        piece.journal = static_cast<std::uint16_t>(piece.journal + numbers_.first_journal);
        taken_pieces.push_back(piece);
      }
    }
    std::erase_if(study_.pieces, [&](const Piece& piece) { return drops_own_pieces[piece.row]; });
    study_.pieces.insert(study_.pieces.end(), taken_pieces.begin(), taken_pieces.end());
    study_.sort_pieces();
    outcome_.changed |= !taken_pieces.empty();
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw InputError(fmt::format("{}: study '{}' cannot be merged with the one before it: {}", other_name_,
                                 other_.header.name, reason));
  }

  void merge_point(PointState& own, std::size_t other_row) {
    PointState theirs = other_.states[other_row];
    if (own.runs > 0 && theirs.runs > 0 && own.engine != theirs.engine) {
      const Declaration& declared = study_.header.declaration();
      refuse(fmt::format("engine is {}, but was {} for the point {}", declared.engine_name(theirs.engine),
                         declared.engine_name(own.engine), other_.point(other_row).identity()));
    }
    const bool take_theirs = worth(other_, theirs) > worth(study_, own);
    theirs.time_set = study_.time_set_index(other_.time_sets[theirs.time_set]);
    theirs.message = study_.message_index(other_.messages[theirs.message]);
    theirs.source = static_cast<std::uint16_t>(theirs.source + numbers_.first_archive);
    theirs.recipe = own.recipe;
    theirs.invocation = numbers_.invocation(theirs.invocation);
    if (take_theirs) std::swap(own, theirs);
    outcome_.changed |= take_theirs;
    if (theirs.has_values && !covers(study_.time_sets[own.time_set], study_.time_sets[theirs.time_set])) {
      outcome_.losing_times.insert(theirs.source);
    }

    // What the other side still wanted, this one wants too.
    own.runs_wanted = std::max(own.runs_wanted, theirs.runs_wanted);
    own.is_stale = own.is_stale || (theirs.is_stale && theirs.time_set == own.time_set);
    own.in_plan = own.in_plan || theirs.in_plan;
    if (own.message == 0) own.message = theirs.message;
    if (own.engine == Engine::none) own.engine = theirs.engine;
  }

  // Both began with the same probes, so the search that has gone further includes the other.
  void merge_finding(std::uint32_t row, const Finding& theirs) {
    const auto progress = [](const Finding& finding) {
      const strategy::Result& result = finding.result;
      return std::tuple(
          finding.runs_used, std::fmax(result.low - result.high, -infinity),
          result.outcome != strategy::Outcome::searching && result.outcome != strategy::Outcome::failed);
    };
    const auto [own, added] = study_.findings.try_emplace(row, theirs);
    const bool takes = progress(theirs) > progress(own->second);
    if (takes) own->second = theirs;
    outcome_.changed |= added || takes;
  }

  struct Choice {
    bool own;
    bool theirs;
  };

  // A point's pieces have one recipe, which must have its stored times. Part of an ensemble can be computed
  // again, but a finished point that is only in a journal must not be dropped.
  Choice choose_pieces(std::size_t row, const Work& own, const Work& theirs) const {
    const std::vector<double>& stored_times = study_.time_sets[study_.states[row].time_set];
    const auto is_usable = [&](const Work& work) {
      return !work.pieces.empty() && covers(work.recipe.times, stored_times);
    };
    Choice choice{is_usable(own), is_usable(theirs)};
    if (choice.own && choice.theirs && own.recipe != theirs.recipe) {
      choice.own = std::pair(own.finishes_point, own.runs) >= std::pair(theirs.finishes_point, theirs.runs);
      choice.theirs = !choice.own;
    }
    if ((own.finishes_point && !choice.own) || (theirs.finishes_point && !choice.theirs)) {
      refuse("one has unpublished work, for other times or by another release; run its job again first");
    }
    return choice;
  }

  StudyState& study_;
  const StudyState& other_;
  const std::string& other_name_;
  const Renumbering& numbers_;
  MergeOutcome& outcome_;
};

}  // namespace

MergeOutcome merge_catalog(Catalog& catalog, Catalog other, const std::string& other_name, Shard shard) {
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
  MergeOutcome outcome;
  for (const auto& [name, theirs] : other.studies) {
    StudyState& study = catalog.studies.try_emplace(name, theirs.header).first->second;
    StudyMerge(study, theirs, other_name, numbers, outcome).merge(shard);
  }
  return outcome;
}

}  // namespace etasweep
