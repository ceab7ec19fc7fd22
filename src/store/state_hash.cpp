#include "store/state_hash.hpp"

#include <algorithm>

#include "models/declaration_json.hpp"

namespace etasweep {
namespace {

// As the archive holds it.
std::string stored_declaration(const StudyHeader& header) {
  Declaration declared = header.declaration();
  std::erase_if(declared.measures, [&](const Measure& measure) { return measure.name != header.measure; });
  return declaration_to_json(declared);
}

Hash128 study_hash(const Catalog& catalog, const StudyState& study) {
  const auto is_new = [&](const Piece& piece) { return catalog.journals[piece.journal].invocation >= 0; };
  std::string bytes = study.header.name + stored_declaration(study.header);
  const auto add = [&](const auto&... values) { (append_bytes(bytes, values), ...); };
  add(study.header.times, study.quest, study.awaits_points);
  add(study.pieces.size(), std::ranges::count_if(study.pieces, is_new));
  for (const auto& [row, finding] : study.findings) add(row, finding);
  // Points are only ever added, so their states tell them too.
  for (std::size_t row = 0; row < study.states.size(); ++row) {
    const PointState& state = study.states[row];
    add(state.has_values, state.is_stale, state.runs, state.runs_wanted, state.engine, state.message,
        study.assemble(row).stored_suffices);
    if (bytes.size() > (1 << 16)) bytes = to_bytes(hash128(bytes));
  }
  return hash128(bytes);
}

}  // namespace

Hash128 state_hash(const Catalog& catalog) {
  std::string bytes = catalog.archive_id;
  for (const auto& [name, study] : catalog.studies) append_bytes(bytes, study_hash(catalog, study));
  return hash128(bytes);
}

}  // namespace etasweep
