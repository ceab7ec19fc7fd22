#include "store/study_writer.hpp"

#include <algorithm>

#include "store/result_rows.hpp"
#include "store/study_datasets.hpp"

namespace etasweep {
namespace {

// Bounds the writer's memory to about 8 MB, or to one point where that is more.
constexpr std::size_t values_per_batch = 1 << 20;

// The study in one of the catalog's archives.
struct Source {
  std::vector<std::optional<h5::Dataset>> datasets;  // For each column; one added since is absent.
  TimeMap times;
};

ResultRows rows_for(const StudyDatasets& datasets) {
  std::vector<Extents> extents;
  for (std::size_t c = 0; c < datasets.columns.size(); ++c) {
    extents.push_back(Extents::of(datasets.columns[c], datasets.results[c].shape()));
  }
  return {datasets.columns, extents};
}

class StudyWriter {
 public:
  StudyWriter(ArchiveWriter& archive, Catalog& catalog, const StudyState& study, StopToken stop)
      : archive_(archive),
        catalog_(catalog),
        study_(study),
        stop_(stop),
        datasets_(archive, study, stop),
        results_(rows_for(datasets_)),
        recipe_header_(study.header),
        recipe_times_(map_times(study.recipe.times, study.header.times)),
        carried_plan_(Plan::of(study.header, study.recipe)) {
    recipe_header_.times = study.recipe.times;
    carried_plan_.job_times = study.recipe.times;
    recipe_is_current_ = study.recipe.quantities == Recipe::of(study.header).quantities;
  }

  void write() {
    const std::size_t points = study_.points.size();
    const std::size_t batch =
        std::clamp<std::size_t>(values_per_batch / results_.values_per_point(), 1, 32768);
    for (first_ = 0; first_ < points; first_ += batch) write_batch(std::min(batch, points - first_));
    if (carried_records_.empty()) return;
    std::string frames;
    append_record(frames, RecordKind::plan, carried_plan_);
    archive_.add_bytes(datasets_.group.create_group("unfinished"), "records",
                       "journal records of points that are not yet whole", frames + carried_records_);
  }

 private:
  void write_batch(std::size_t count) {
    results_.reset(count);
    copy_stored(count);
    numbers_.clear();
    texts_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      stop_.poll();
      PointState state = study_.states[first_ + i];
      const std::vector<double>* times = &study_.time_sets[state.time_set];
      const Assembly assembly = study_.assemble(first_ + i);
      if (!assembly.complete()) {
        carry(first_ + i, assembly);
      } else if (!assembly.stored_suffices) {
        complete(i, assembly, state);
        if (assembly.replaces_runs || state.runs == 0) times = &study_.recipe.times;
      }
      note_bookkeeping(state, assembly.complete(), *times);
    }
    for (std::size_t c = 0; c < datasets_.results.size(); ++c)
      archive_.write(datasets_.results[c], first_, results_.values(c));
    for (const auto& [name, values] : numbers_)
      archive_.write(datasets_.bookkeeping.at(name), first_, values);
    for (const auto& [name, values] : texts_) archive_.write(datasets_.bookkeeping.at(name), first_, values);
  }

  const Source& source(std::uint16_t index) {
    const auto [entry, added] = sources_.try_emplace(index);
    if (!added) return entry->second;
    const StudyReader reader = catalog_.archives[index].study(study_.header.name);
    entry->second.times = map_times(reader.times(), study_.header.times);
    for (const Column& column : datasets_.columns) {
      entry->second.datasets.push_back(reader.has(column.name) ? std::optional(reader.dataset(column.name))
                                                               : std::nullopt);
    }
    return entry->second;
  }

  // A source's rows rise with ours, so each stretch of them that is no longer than a batch is one read.
  void copy_stored(std::size_t count) {
    std::map<std::uint16_t, std::vector<std::size_t>> by_source;
    for (std::size_t i = 0; i < count; ++i) {
      const PointState& state = study_.states[first_ + i];
      if (state.has_values) by_source[state.source].push_back(i);
    }
    for (const auto& [index, points] : by_source) {
      for (auto begin = points.begin(), end = begin; begin != points.end(); begin = end) {
        while (end != points.end() && source_row(*end) - source_row(*begin) < count) ++end;
        copy_stretch(source(index), {begin, end});
      }
    }
  }

  std::size_t source_row(std::size_t point) const { return study_.states[first_ + point].source_row; }

  void copy_stretch(const Source& from, std::span<const std::size_t> points) {
    const std::size_t first_row = source_row(points.front());
    for (std::size_t c = 0; c < from.datasets.size(); ++c) {
      const std::optional<h5::Dataset>& dataset = from.datasets[c];
      if (!dataset) continue;
      const std::vector<double> stored =
          dataset->numbers(first_row, source_row(points.back()) - first_row + 1);
      const Extents extents = Extents::of(datasets_.columns[c], dataset->shape());
      for (const std::size_t point : points) {
        results_.put_stored(point, c, &stored[(source_row(point) - first_row) * extents.size()], extents,
                            from.times);
      }
    }
  }

  template <class Content>
  Content read(const Piece& piece) {
    return from_bytes<Outcome<Content>>(catalog_.journals[piece.journal].reader.at(piece.offset).record)
        .content;
  }

  // Records of an older release lack the quantities added since.
  Layout as_recorded(Layout layout) const {
    if (recipe_is_current_) return layout;
    Layout recorded;
    for (const std::string& name : study_.recipe.quantities) {
      if (const Slot* slot = layout.find(name))
        recorded.add(*slot->quantity, slot->times, slot->rows, slot->columns);
    }
    return recorded;
  }

  RunTree gather(const Assembly& assembly, std::size_t cells) {
    RunTree tree;
    for (const Piece& piece : assembly.blocks) {
      stop_.poll();
      auto block = read<Block>(piece);
      const std::size_t kept = study_.header.keeps("runs") ? cells * (block.end - block.begin) : 0;
      expect_size(block.count.size() == cells && block.mean.size() == cells &&
                  block.squares.size() == cells && block.runs.size() == kept);
      tree.add(std::move(block));
    }
    return tree;
  }

  void expect_size(bool holds) const {
    if (!holds) throw IoError("a journal record of study '" + study_.header.name + "' has the wrong size");
  }

  void complete(std::size_t i, const Assembly& assembly, PointState& state) {
    const Point point = study_.point(first_ + i);
    const auto credit = [&](const Piece& piece) {
      state.invocation = std::max(state.invocation, catalog_.journals[piece.journal].invocation);
    };
    if (assembly.theory) {
      const Layout layout = as_recorded(recipe_header_.theory_layout(point));
      const auto theory = read<std::vector<double>>(*assembly.theory);
      expect_size(theory.size() == layout.size());
      results_.put_theory(i, layout, recipe_times_, theory);
      if (assembly.replaces_runs || state.runs == 0) credit(*assembly.theory);
    }
    if (!assembly.blocks.empty()) {
      const Layout layout = as_recorded(recipe_header_.run_layout(point));
      Block block = gather(assembly, layout.size()).fold();
      if (assembly.first_run > 0) {
        Block stored =
            results_.stored_runs(i, layout, recipe_times_, assembly.first_run, study_.header.keeps("runs"));
        stored.absorb(block);
        block = std::move(stored);
      }
      results_.put_runs(i, layout, recipe_times_, block);
      std::for_each(assembly.blocks.begin(), assembly.blocks.end(), credit);
    }
    const auto revision = static_cast<std::uint16_t>(study_.recipe.revision);
    if (assembly.replaces_runs) state.runs = state.runs_wanted;
    if (assembly.replaces_runs || state.runs == 0) state.revision = revision;
    state.theory_revision = state.revision == revision ? 0 : revision;
  }

  // Siblings are merged on the way, so a point carries a few blocks however many tasks it has had.
  void carry(std::size_t row, const Assembly& assembly) {
    if (!assembly.theory && assembly.blocks.empty()) return;
    const auto number = static_cast<std::uint32_t>(carried_plan_.runs.size());
    const Point point = study_.point(row);
    carried_plan_.points.add(point.values());
    carried_plan_.runs.push_back(study_.states[row].runs_wanted);
    carried_plan_.engines.push_back(study_.states[row].engine);
    if (assembly.theory) {
      append_record(carried_records_, RecordKind::theory,
                    Outcome<std::vector<double>>{0, number, read<std::vector<double>>(*assembly.theory)});
    }
    for (Block& block :
         gather(assembly, as_recorded(recipe_header_.run_layout(point)).size()).take_blocks()) {
      append_record(carried_records_, RecordKind::block, Outcome<Block>{0, number, std::move(block)});
    }
  }

  void note_bookkeeping(const PointState& state, bool done, const std::vector<double>& times) {
    const Status status = done ? Status::done : (state.message > 0 ? Status::failed : Status::pending);
    numbers_["runs"].push_back(state.runs);
    numbers_["runs_wanted"].push_back(state.runs_wanted);
    numbers_["status"].push_back(static_cast<double>(status));
    numbers_["revision"].push_back(state.revision);
    numbers_["theory_revision"].push_back(state.theory_revision);
    numbers_["invocation"].push_back(state.invocation);
    texts_["message"].push_back(study_.messages[done ? 0 : state.message]);
    texts_["engine"].push_back(engine_name(state.engine));
    if (study_.header.times.empty()) return;
    std::vector<double>& recorded = numbers_["recorded"];
    auto own = times.begin();
    for (const double time : study_.header.times) {
      const bool has_time = own != times.end() && *own == time;
      recorded.push_back(has_time ? 1 : 0);
      if (has_time) ++own;
    }
  }

  ArchiveWriter& archive_;
  Catalog& catalog_;
  const StudyState& study_;
  StopToken stop_;
  StudyDatasets datasets_;
  ResultRows results_;
  std::map<std::uint16_t, Source> sources_;

  StudyHeader recipe_header_;
  TimeMap recipe_times_;
  bool recipe_is_current_;

  std::size_t first_ = 0;  // The batch's first row.
  std::map<std::string, std::vector<double>> numbers_;
  std::map<std::string, std::vector<std::string>> texts_;

  Plan carried_plan_;
  std::string carried_records_;
};

}  // namespace

void write_study(ArchiveWriter& archive, Catalog& catalog, const StudyState& study, StopToken stop) {
  StudyWriter(archive, catalog, study, stop).write();
}

}  // namespace etasweep
