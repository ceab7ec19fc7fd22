#include "store/study_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <tuple>

#include "core/text.hpp"

namespace etasweep {
namespace {

bool covers(const std::vector<double>& all, const std::vector<double>& some) {
  return std::includes(all.begin(), all.end(), some.begin(), some.end());
}

// Searched from the end, where the one that is wanted mostly is.
template <class T>
std::uint32_t interned(std::vector<T>& known, const T& value) {
  const auto found = std::find(known.rbegin(), known.rend(), value);
  if (found != known.rend()) return static_cast<std::uint32_t>(known.rend() - found - 1);
  known.push_back(value);
  return static_cast<std::uint32_t>(known.size() - 1);
}

void lay_blocks(Assembly& assembly, const PointState& state, const std::vector<Piece>& pieces) {
  std::uint32_t next = assembly.first_run;
  for (const Piece& piece : pieces) {
    const bool fits = piece.begin >= next && piece.begin < piece.end && piece.end <= state.runs_wanted;
    if (!fits || piece.engine != state.engine) continue;
    if (piece.begin > next) assembly.gaps.emplace_back(next, piece.begin);
    assembly.blocks.push_back(piece);
    next = piece.end;
  }
  if (next < state.runs_wanted) assembly.gaps.emplace_back(next, state.runs_wanted);
}

}  // namespace

StudyState::StudyState(StudyHeader study)
    : header(std::move(study)), points(header.schema().size()), recipe(Recipe::of(header)) {}

std::vector<std::uint32_t> StudyState::join_points(const PointTable& more) {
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
  return rows;
}

void StudyState::join_times(const std::vector<double>& more) { header.times = united(header.times, more); }

std::uint32_t StudyState::time_set_index(const std::vector<double>& times) {
  return interned(time_sets, times);
}

std::uint32_t StudyState::message_index(const std::string& message) { return interned(messages, message); }

std::vector<std::uint32_t> StudyState::apply(const Plan& plan, bool retry_failed) {
  if (plan.recipe != recipe) pieces.clear();
  recipe = plan.recipe;
  join_times(recipe.times);
  std::vector<std::uint32_t> rows = join_points(plan.points);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    PointState& state = states[rows[i]];
    state.runs_wanted = std::max(state.runs, plan.runs[i]);
    if (state.runs == 0) state.engine = plan.engines[i];
    // A point that lacked only times which this job no longer names is whole again.
    const std::vector<double>& stored_times = time_sets[state.time_set];
    const bool stays_stale = state.is_stale && stored_times == header.times;
    state.is_stale = state.has_values && (stays_stale || !covers(stored_times, plan.job_times));
    state.in_plan = true;
    if (retry_failed) state.message = 0;
  }
  return rows;
}

// Of two blocks that begin together the longer comes first, and so is the one that is used.
void StudyState::sort_pieces() {
  std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return std::tie(a.row, a.begin, b.end, a.journal, a.offset) <
           std::tie(b.row, b.begin, a.end, b.journal, b.offset);
  });
}

Assembly StudyState::assemble(std::size_t row) const {
  const PointState& state = states[row];
  const bool theory_is_old = std::max(state.revision, state.theory_revision) < recipe.revision;
  Assembly assembly;
  assembly.replaces_runs = !state.has_values || state.is_stale || state.runs_wanted > state.runs;
  assembly.stored_suffices = !assembly.replaces_runs && !(theory_is_old && state.in_plan);
  if (assembly.stored_suffices) return assembly;

  const std::vector<double>& stored_times = time_sets[state.time_set];
  const bool same_times = state.has_values && !state.is_stale && stored_times == recipe.times;
  if (same_times && state.revision == recipe.revision) assembly.first_run = state.runs;

  std::vector<Piece> own;
  if (covers(recipe.times, stored_times)) {
    const auto first =
        std::partition_point(pieces.begin(), pieces.end(), [&](const Piece& p) { return p.row < row; });
    for (auto piece = first; piece != pieces.end() && piece->row == row; ++piece) own.push_back(*piece);
  }
  if (!same_times || theory_is_old) {
    const auto theory =
        std::find_if(own.begin(), own.end(), [](const Piece& piece) { return piece.end == 0; });
    assembly.lacks_theory = theory == own.end();
    if (theory != own.end()) assembly.theory = *theory;
  }
  if (assembly.replaces_runs) lay_blocks(assembly, state, own);
  return assembly;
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
  compare("model", stored.model->declaration().name, other.model->declaration().name);
  compare("measure", stored.measure, other.measure);
  compare("seed", std::to_string(stored.seed), std::to_string(other.seed));
  compare("keep", list(stored.keep), list(other.keep));
  compare("paired", list(stored.paired), list(other.paired));
  if (stored.network != other.network) found.emplace_back("network has other values than it had");
  return found;
}

}  // namespace etasweep
