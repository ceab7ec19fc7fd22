#include "store/study_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>

#include "core/text.hpp"
#include "models/widening.hpp"

namespace etasweep {
namespace {

bool have_same_runs(const Declaration& declared, std::int64_t one, std::int64_t other) {
  const auto is_covered = [&](std::int64_t revision) {
    return revision >= declared.runs_since && revision <= declared.revision;
  };
  return one == other || (declared.runs_since > 0 && is_covered(one) && is_covered(other));
}

// Searched from the end, where the one that is wanted mostly is.
template <class T>
std::uint32_t interned(std::vector<T>& known, const T& value) {
  const auto found = std::find(known.rbegin(), known.rend(), value);
  if (found != known.rend()) return static_cast<std::uint32_t>(known.rend() - found - 1);
  known.push_back(value);
  return static_cast<std::uint32_t>(known.size() - 1);
}

/// Returns how many runs are still missing.
std::uint32_t lay_blocks(Assembly& assembly, const PointState& state, const std::vector<Piece>& pieces) {
  std::uint32_t next = assembly.first_run;
  std::uint32_t missing = state.runs_wanted - next;
  for (const Piece& piece : pieces) {
    const bool fits = piece.begin >= next && piece.begin < piece.end && piece.end <= state.runs_wanted;
    if (!fits || piece.engine != state.engine) continue;
    if (piece.begin > next) assembly.gaps.emplace_back(next, piece.begin);
    assembly.blocks.push_back(piece);
    missing -= piece.end - piece.begin;
    next = piece.end;
  }
  if (next < state.runs_wanted) assembly.gaps.emplace_back(next, state.runs_wanted);
  return missing;
}

// A block cannot be split, so one that overlaps the stored runs may be worth more than they are.
void lay_best_blocks(Assembly& assembly, const PointState& state, const std::vector<Piece>& pieces) {
  if (assembly.first_run == 0 || pieces.empty()) {
    lay_blocks(assembly, state, pieces);
    return;
  }
  Assembly afresh = assembly;
  afresh.first_run = 0;
  if (lay_blocks(afresh, state, pieces) <= lay_blocks(assembly, state, pieces)) assembly = std::move(afresh);
}

}  // namespace

StudyState::StudyState(StudyHeader study)
    : header(std::move(study)), points(header.schema().size()), recipes{Recipe::of(header)} {}

void StudyState::declare(const Declaration& newer) {
  if (&newer == &header.declaration()) return;
  const std::vector<std::string> names = names_of(header.schema());
  header.own_declaration = std::make_shared<const Declaration>(united(header.declaration(), newer));
  if (names.size() < header.schema().size()) points = *WidePoints(points, names, header.schema());
}

std::vector<std::uint32_t> StudyState::join_points(const PointTable& given,
                                                   const std::vector<std::string>& names) {
  const WidePoints wide(given, names, header.schema());
  const PointTable& more = *wide;
  std::vector<std::uint32_t> rows(more.size());
  if (states.empty()) {
    points = more;
    states.resize(more.size());
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  std::vector<std::uint32_t> moved(states.size());
  std::uint32_t total = 0;
  for (std::size_t old = 0, added = 0; old < moved.size() || added < rows.size(); ++total) {
    const int order =
        old == moved.size() ? 1 : (added == rows.size() ? -1 : points.compare(old, more, added));
    if (order <= 0) moved[old++] = total;
    if (order >= 0) rows[added++] = total;
  }
  if (total == states.size()) return rows;

  PointTable joined(points.width());
  std::vector<PointState> joined_states(total);
  for (std::size_t row = 0, old = 0, added = 0; row < total; ++row) {
    const bool is_old = old < moved.size() && moved[old] == row;
    joined.add(is_old ? points.row(old) : more.row(added));
    if (is_old) joined_states[row] = states[old++];
    if (added < rows.size() && rows[added] == row) ++added;
  }
  joined.compact();
  points = std::move(joined);
  states = std::move(joined_states);
  for (Piece& piece : pieces) piece.row = moved[piece.row];
  for (const auto& [row, finding] : std::exchange(findings, {})) findings.emplace(moved[row], finding);
  return rows;
}

void StudyState::pursue(const Quest& later) {
  const bool says_less = later.strategy.empty() || (later.over.empty() && !quest.over.empty());
  if (says_less || later == quest) return;
  quest = later;
  findings.clear();
}

void StudyState::join_times(const std::vector<double>& more) { header.times = united(header.times, more); }

std::uint32_t StudyState::time_set_index(const std::vector<double>& times) {
  return interned(time_sets, times);
}

std::uint32_t StudyState::message_index(const std::string& message) { return interned(messages, message); }

std::uint16_t StudyState::recipe_index(const Recipe& recipe) {
  require(recipes.size() <= std::numeric_limits<std::uint16_t>::max(), "a study has few recipes");
  return static_cast<std::uint16_t>(interned(recipes, recipe));
}

// A point that lacked only times which are no longer asked of it is whole again.
void StudyState::mark_staleness(PointState& state, const std::vector<double>& wanted_times) const {
  const std::vector<double>& stored_times = time_sets[state.time_set];
  const bool stays_stale = state.is_stale && stored_times == header.times;
  state.is_stale = state.has_values && (stays_stale || !covers(stored_times, wanted_times));
  state.in_plan = true;
}

std::vector<std::uint32_t> StudyState::apply(const Plan& plan, bool retry_failed) {
  pursue(plan.quest);
  join_times(plan.recipe.times);
  std::vector<std::uint32_t> rows = join_points(plan.points, plan.parameters);
  const std::uint16_t recipe = recipe_index(plan.recipe);
  std::vector<bool> has_new_recipe(states.size());
  std::vector<bool> keeps_blocks(states.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    PointState& state = states[rows[i]];
    const Recipe& old = recipes[state.recipe];
    has_new_recipe[rows[i]] = state.recipe != recipe;
    keeps_blocks[rows[i]] = old.revision != plan.recipe.revision && old.times == plan.recipe.times &&
                            have_same_runs(header.declaration(), old.revision, plan.recipe.revision);
    state.recipe = recipe;
    state.runs_wanted = std::max(state.runs, plan.runs[i]);
    if (state.runs == 0) state.engine = plan.engines[i];
    mark_staleness(state, plan.job_times);
    if (retry_failed) state.message = 0;
  }
  std::erase_if(pieces, [&](const Piece& piece) {
    return has_new_recipe[piece.row] && !(keeps_blocks[piece.row] && piece.end > 0);
  });
  drop_unused_times(plan.recipe.times);
  return rows;
}

std::vector<std::uint32_t> StudyState::adopt(const Plan& plan) {
  join_times(plan.recipe.times);
  std::vector<std::uint32_t> rows = join_points(plan.points, plan.parameters);
  const std::uint16_t recipe = recipe_index(plan.recipe);
  for (const std::uint32_t row : rows) {
    PointState& state = states[row];
    state.recipe = recipe;
    if (state.is_stale || state.runs_wanted > state.runs) mark_staleness(state, plan.recipe.times);
  }
  return rows;
}

// Theory counts only where it finishes a point. Else a mistyped time, which no run will ever reach, would
// stay.
std::vector<double> StudyState::times_with_work(const std::vector<bool>& chosen) const {
  const auto is_chosen = [&](std::size_t row) { return chosen.empty() || chosen[row]; };
  std::set<const std::vector<double>*> sets;
  for (std::size_t row = 0; row < states.size(); ++row) {
    if (is_chosen(row) && states[row].has_values) sets.insert(&time_sets[states[row].time_set]);
  }
  for (const Piece& piece : pieces) {
    const bool counts = piece.end > 0 || states[piece.row].runs_wanted == 0;
    if (counts && is_chosen(piece.row)) sets.insert(&recipe_of(piece.row).times);
  }
  std::vector<double> times;
  for (const std::vector<double>* set : sets) times = united(times, *set);
  return times;
}

void StudyState::drop_unused_times(const std::vector<double>& planned) {
  if (planned == header.times) return;
  std::vector<double> used = united(planned, times_with_work());
  if (used == header.times) return;
  header.times = std::move(used);
  std::erase_if(pieces,
                [&](const Piece& piece) { return !covers(header.times, recipe_of(piece.row).times); });
  for (PointState& state : states) {
    if (state.is_stale && time_sets[state.time_set] == header.times) state.is_stale = false;
  }
}

// Of two blocks that begin together the longer comes first, and so is the one that is used.
void StudyState::sort_pieces() {
  std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.row, a.begin, b.end, a.journal, a.offset) <
           std::tie(b.row, b.begin, a.end, b.journal, b.offset);
  });
}

std::vector<Piece> StudyState::pieces_of(std::size_t row) const {
  const auto first =
      std::partition_point(pieces.begin(), pieces.end(), [&](const Piece& piece) { return piece.row < row; });
  return {first, std::find_if(first, pieces.end(), [&](const Piece& piece) { return piece.row != row; })};
}

Assembly StudyState::assemble(std::size_t row) const {
  const Recipe& recipe = recipe_of(row);
  const PointState& state = states[row];
  const bool theory_is_old = std::max(state.revision, state.theory_revision) < recipe.revision;
  Assembly assembly;
  assembly.replaces_runs = !state.has_values || state.is_stale || state.runs_wanted > state.runs;
  assembly.stored_suffices = !assembly.replaces_runs && !(theory_is_old && state.in_plan);
  if (assembly.stored_suffices) return assembly;

  const std::vector<double>& stored_times = time_sets[state.time_set];
  const bool same_times = state.has_values && !state.is_stale && stored_times == recipe.times;
  if (same_times && have_same_runs(header.declaration(), state.revision, recipe.revision))
    assembly.first_run = state.runs;

  const std::vector<Piece> own = covers(recipe.times, stored_times) ? pieces_of(row) : std::vector<Piece>();
  if (!same_times || theory_is_old) {
    const auto theory =
        std::find_if(own.begin(), own.end(), [](const Piece& piece) { return piece.end == 0; });
    assembly.lacks_theory = theory == own.end();
    if (theory != own.end()) assembly.theory = *theory;
  }
  if (assembly.replaces_runs) lay_best_blocks(assembly, state, own);
  return assembly;
}

std::vector<Piece> StudyState::spare_blocks(std::size_t row, const Assembly& assembly) const {
  const PointState& state = states[row];
  const bool stored_runs_are_unlike =
      !assembly.replaces_runs &&
      (time_sets[state.time_set] != recipe_of(row).times ||
       !have_same_runs(header.declaration(), state.revision, recipe_of(row).revision));
  const std::uint32_t needless_up_to = stored_runs_are_unlike ? 0 : state.runs_wanted;
  std::vector<Piece> spare;
  for (const Piece& piece : pieces_of(row)) {
    if (piece.end <= needless_up_to || (state.engine != Engine::none && piece.engine != state.engine))
      continue;
    if (spare.empty() || (piece.begin >= spare.back().end && piece.engine == spare.back().engine))
      spare.push_back(piece);
  }
  return spare;
}

bool covers(const std::vector<double>& all, const std::vector<double>& some) {
  return std::includes(all.begin(), all.end(), some.begin(), some.end());
}

std::vector<double> united(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> all;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(all));
  return all;
}

std::vector<std::string> differences(const StudyHeader& stored, const StudyHeader& other) {
  std::vector<std::string> found;
  const auto compare = [&](const char* key, const std::string& was, const std::string& is) {
    if (was != is) found.push_back(fmt::format("{} is {}, but was {}", key, is, was));
  };
  const auto list = [](const std::vector<std::string>& words) { return "[" + join(words, ", ") + "]"; };
  const Declaration& older = stored.declaration();
  const Declaration& newer = other.declaration();
  const bool are_files = !older.fingerprints.empty() && !newer.fingerprints.empty();
  if (!are_files) compare("model", older.name, newer.name);
  if (has_other_file(older, newer)) {
    found.push_back(fmt::format("the model's file {} is not as it was", newer.name));
  } else if (found.empty()) {
    found = incompatibilities(older, newer);
  }
  compare("measure", stored.measure, other.measure);
  compare("seed", std::to_string(stored.seed), std::to_string(other.seed));
  compare("keep", list(stored.keep), list(other.keep));
  compare("paired", list(stored.paired), list(other.paired));
  if (stored.network != other.network) found.emplace_back("network has other values than it had");
  return found;
}

}  // namespace etasweep
