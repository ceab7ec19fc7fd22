#include "store/groundwork.hpp"

#include <algorithm>

#include "models/widening.hpp"
#include "store/result_rows.hpp"

namespace etasweep {
namespace {

// The stored values of one study in one archive, for rows that rise.
class StoredCells {
 public:
  StoredCells(const ArchiveReader& archive, const Watch& watch)
      : reader_(archive.study(watch.header().name)),
        watch_(watch),
        times_(reader_.times()),
        columns_(result_columns(watch.header())) {}

  Block runs(const Point& point, const PointState& state) {
    const Layout layout = watch_.header().run_layout(point);
    Block block{.end = state.runs};
    for (const Watch::Item& item : watch_.items()) {
      const Slot& slot = layout[item.quantity];
      const bool is_fraction = item.is_fraction;
      Watch::for_each_cell(item, slot, times_, [&](std::size_t time, std::size_t row, std::size_t column) {
        const auto stored = [&](Statistic statistic) {
          return value(*slot.quantity, statistic, state.source_row, time, row, column);
        };
        const double count = is_fraction ? state.runs : stored(Statistic::count);
        const double mean = stored(is_fraction ? Statistic::fraction : Statistic::mean);
        for (std::vector<double>* moments : {&block.count, &block.mean, &block.squares})
          moments->push_back(0);
        block.restore(block.count.size() - 1, count, mean, stored(Statistic::sem),
                      stored(Statistic::squares));
      });
    }
    return block;
  }

  double theory(const Point& point, const PointState& state) {
    const Watch::Item& item = watch_.theory_item();
    if (item.quantity.empty()) return not_a_number;
    const Layout layout = watch_.header().theory_layout(point);
    double found = not_a_number;
    Watch::for_each_cell(
        item, layout[item.quantity], times_, [&](std::size_t time, std::size_t, std::size_t) {
          found = value(*layout[item.quantity].quantity, Statistic::theory, state.source_row, time, 0, 0);
        });
    return found;
  }

 private:
  struct Window {
    std::optional<h5::Dataset> dataset;
    Extents extents;
    std::size_t first_row = 0;
    std::vector<double> values;
  };

  // NaN where there is no such column.
  double value(const Quantity& quantity, Statistic statistic, std::size_t point, std::size_t time,
               std::size_t row, std::size_t column) {
    const auto [entry, added] = windows_.try_emplace({&quantity, statistic});
    Window& window = entry->second;
    for (const Column& each : added ? std::span(columns_) : std::span<Column>()) {
      if (each.quantity != &quantity || each.statistic != statistic || !reader_.has(each.name)) continue;
      window.dataset = reader_.dataset(each.name);
      window.extents = Extents::of(each, window.dataset->shape());
    }
    if (!window.dataset) return not_a_number;
    const std::size_t size = window.extents.size();
    if (point - window.first_row >= window.values.size() / size) {
      window.first_row = point;
      window.values =
          window.dataset->numbers(point, std::min((1 << 18) / size + 1, reader_.points() - point));
    }
    return window.values.at((point - window.first_row) * size + window.extents.index(0, time, row, column));
  }

  StudyReader reader_;
  const Watch& watch_;
  std::vector<double> times_;
  std::vector<Column> columns_;
  std::map<std::pair<const Quantity*, Statistic>, Window> windows_;
};

bool keeps_values_on_growing(StudyState& stored, std::size_t row) {
  PointState& state = stored.states[row];
  ++state.runs_wanted;
  const Assembly grown = stored.assemble(row);
  --state.runs_wanted;
  return state.runs > 0 ? grown.first_run > 0 : !grown.lacks_theory;
}

// As if the plan named every stored point, with the runs that it is to have now.
void apply_to_all(StudyState& stored, Plan plan, std::uint32_t most_runs) {
  plan.parameters = names_of(stored.header.schema());
  plan.points = stored.points;
  for (const PointState& state : stored.states) {
    plan.runs.push_back(std::min(state.runs_wanted, most_runs));
    plan.engines.push_back(state.engine);
  }
  stored.apply(plan, true);
}

}  // namespace

Groundwork read_groundwork(Catalog& catalog, const Plan& plan, Study study) {
  StudyState& stored = catalog.open_study(plan.study.declared(catalog.models), plan.overwrite);
  apply_to_all(stored, plan, study.runs.empty() ? 0 : std::ranges::max(study.runs));
  const Watch watch(study, plan.recipe);
  Groundwork groundwork{.study = std::move(study)};
  std::map<std::uint16_t, StoredCells> archives;
  const auto record = [&](const Piece& piece) {
    return catalog.journals[piece.journal].reader.at(piece.offset).record;
  };

  for (std::size_t row = 0; row < stored.points.size(); ++row) {
    const PointState& state = stored.states[row];
    const Assembly assembly = stored.assemble(row);
    const Point point = stored.point(row);
    const auto cells = [&]() -> StoredCells& {
      return archives.try_emplace(state.source, catalog.archives.at(state.source), watch).first->second;
    };
    Evidence evidence{
        .runs_wanted = state.runs_wanted, .engine = state.engine, .has_theory = !assembly.lacks_theory};
    if (state.runs > 0 && (!assembly.replaces_runs || assembly.first_run > 0))
      evidence.blocks.push_back(cells().runs(point, state));
    evidence.can_grow = assembly.replaces_runs || keeps_values_on_growing(stored, row);
    if (assembly.theory) {
      evidence.theory =
          watch.theory_of(point, from_bytes<Outcome<std::vector<double>>>(record(*assembly.theory)).content);
    } else if (evidence.has_theory) {
      evidence.theory = cells().theory(point, state);
    }
    for (const std::vector<Piece>& pieces : {assembly.blocks, stored.spare_blocks(row, assembly)}) {
      for (const Piece& piece : evidence.can_grow ? std::span(pieces) : std::span<const Piece>())
        evidence.blocks.push_back(watch.cells_of(point, from_bytes<Outcome<Block>>(record(piece)).content));
    }
    groundwork.evidence.emplace_back(key_of(point), std::move(evidence));
  }
  for (const auto& [row, finding] : stored.findings)
    groundwork.findings.emplace_back(key_of(stored.point(row)), finding);
  return groundwork;
}

}  // namespace etasweep
