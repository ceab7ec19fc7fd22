#include "store/study_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/found_layout.hpp"
#include "archive/notes.hpp"
#include "archive/study_layout.hpp"
#include "store/noted.hpp"
#include "store/point_note.hpp"

namespace etasweep {
namespace {

// Bounds the writer's memory to about 8 MB, or to one point where that is more.
constexpr std::size_t values_per_batch = 1 << 20;

// The study in one of the catalog's archives.
struct Source {
  std::vector<std::optional<h5::Dataset>> datasets;  // For each column; one added since is absent.
  TimeMap times;
  std::optional<std::pair<h5::Dataset, h5::Dataset>> notes;  // The two parts of a PointNote; not in format 1.
};

// How to read the pieces of one recipe, and the points whose pieces go on into the new archive.
struct Reading {
  const Recipe& recipe;
  StudyHeader header;  // With the recipe's times.
  TimeMap times;
  bool is_current;
  Plan carried;

  // Records of an older release lack the quantities added since.
  Layout as_recorded(Layout layout) const {
    if (is_current) return layout;
    Layout recorded;
    for (const std::string& name : recipe.quantities) {
      if (const Slot* slot = layout.find(name))
        recorded.add(*slot->quantity, slot->times, slot->rows, slot->columns);
    }
    return recorded;
  }
};

std::size_t kept_runs_of(const StudyState& study, std::size_t row) {
  if (!study.header.keeps("runs")) return 0;
  return study.assemble(row).complete() ? study.states[row].runs_wanted : study.states[row].runs;
}

KeptRuns all_kept_runs(const StudyState& study) {
  KeptRuns kept;
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    const std::size_t runs = kept_runs_of(study, row);
    kept = {std::max(kept.most, runs), kept.total + static_cast<double>(runs)};
  }
  return kept;
}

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
        datasets_(archive, study.header, study.points, all_kept_runs(study), stop),
        results_(rows_for(datasets_)) {}

  void write() {
    for (first_ = 0; first_ < study_.points.size(); first_ += notes_.size()) write_batch(begin_batch());
    write_quest(archive_, datasets_.group, study_.header, study_.points, study_.quest, study_.findings);
    if (carried_records_.empty()) return;
    std::string frames;
    for (const auto& [index, reading] : readings_) {
      if (!reading.carried.runs.empty()) append_record(frames, RecordKind::plan, reading.carried);
    }
    archive_.add_bytes(datasets_.group.create_group("unfinished"), "records",
                       "journal records of points that are not yet whole", frames + carried_records_);
  }

 private:
  // Kept runs are padded only to the batch's largest ensemble, so that the work follows the values held.
  std::size_t begin_batch() {
    std::size_t count = 0;
    kept_runs_ = 1;
    std::size_t values = results_.values_per_point(kept_runs_);
    for (; count < std::min<std::size_t>(32768, study_.points.size() - first_); ++count) {
      const std::size_t runs = std::max(kept_runs_, kept_runs_of(study_, first_ + count));
      if (runs > kept_runs_) values = results_.values_per_point(runs);
      if (count > 0 && (count + 1) * values > values_per_batch) break;
      kept_runs_ = runs;
    }
    results_.reset(count, kept_runs_);
    notes_.assign(count, {});
    return count;
  }

  h5::Dataset within_batch(const h5::Dataset& dataset, std::size_t column) const {
    return datasets_.columns[column].statistic == Statistic::runs ? dataset.narrowed(kept_runs_) : dataset;
  }

  void write_batch(std::size_t count) {
    copy_stored(count);
    numbers_.clear();
    texts_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      stop_.poll();
      PointState state = study_.states[first_ + i];
      const std::vector<double>* times = &study_.time_sets[state.time_set];
      const Assembly assembly = study_.assemble(first_ + i);
      carry(first_ + i, assembly);
      const bool completes = assembly.complete() && !assembly.stored_suffices;
      if (completes) {
        complete(i, assembly, state);
        if (assembly.replaces_runs || state.runs == 0) times = &study_.recipe_of(first_ + i).times;
      }
      if (completes || (state.has_values && !source(state.source).notes)) {
        note_values(notes_[i], {study_.header, results_, i, study_.point(first_ + i),
                                map_times(*times, study_.header.times), state.runs});
      }
      add_bookkeeping(state, assembly.complete(), *times, std::move(notes_[i]));
    }
    for (std::size_t c = 0; c < datasets_.results.size(); ++c) {
      const h5::Dataset dataset = within_batch(datasets_.results[c], c);
      if (datasets_.packings[c] == h5::Packing::dense) {
        archive_.write(dataset, first_, results_.values(c));
      } else {
        archive_.write_unpadded(dataset, first_, results_.values(c), results_.fill_value(c));
      }
    }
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
    if (reader.has("note"))
      entry->second.notes.emplace(reader.dataset("note"), reader.dataset("note_from_theory"));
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

  std::vector<double> read_stored(const h5::Dataset& dataset, std::size_t first_row,
                                  std::size_t end_row) const {
    try {
      return dataset.numbers(first_row, end_row - first_row);
    } catch (const IoError& error) {
      throw IoError(
          fmt::format("stored results are damaged ({}), so either restore the archive from a copy, or run "
                      "study '{}' with --overwrite",
                      error.what(), study_.header.name));
    }
  }

  void copy_stretch(const Source& from, std::span<const std::size_t> points) {
    const std::size_t first_row = source_row(points.front());
    const std::size_t end_row = source_row(points.back()) + 1;
    for (std::size_t c = 0; c < from.datasets.size(); ++c) {
      const std::optional<h5::Dataset>& whole = from.datasets[c];
      if (!whole) continue;
      const h5::Dataset dataset = within_batch(*whole, c);
      const std::vector<double> stored = read_stored(dataset, first_row, end_row);
      const Extents extents = Extents::of(datasets_.columns[c], dataset.shape());
      for (const std::size_t point : points) {
        results_.put_stored(point, c, &stored[(source_row(point) - first_row) * extents.size()], extents,
                            from.times);
      }
    }
    if (!from.notes) return;
    std::vector<std::string> texts = from.notes->first.texts(first_row, end_row - first_row);
    const std::vector<double> lengths = read_stored(from.notes->second, first_row, end_row);
    for (const std::size_t point : points) {
      const std::size_t row = source_row(point) - first_row;
      notes_[point] = {std::move(texts[row]), static_cast<std::size_t>(lengths[row])};
    }
  }

  template <class Content>
  Noted<Content> read(const Piece& piece) {
    const std::string_view record = catalog_.journals[piece.journal].reader.at(piece.offset).record;
    return from_bytes<Outcome<Noted<Content>>>(record).content;
  }

  Reading& reading_of(std::size_t row) {
    const std::uint16_t index = study_.states[row].recipe;
    if (const auto found = readings_.find(index); found != readings_.end()) return found->second;
    const Recipe& recipe = study_.recipes[index];
    Reading reading{.recipe = recipe,
                    .header = study_.header,
                    .times = map_times(recipe.times, study_.header.times),
                    .is_current = recipe.quantities == Recipe::of(study_.header).quantities,
                    .carried = Plan::of(study_.header, recipe)};
    reading.header.times = reading.carried.job_times = recipe.times;
    reading.carried.number = static_cast<std::uint32_t>(readings_.size());
    return readings_.emplace(index, std::move(reading)).first->second;
  }

  RunTree gather(const std::vector<Piece>& blocks, std::size_t cells, std::string& note_on_runs,
                 RunTree tree = {}) {
    for (const Piece& piece : blocks) {
      stop_.poll();
      auto [block, notes] = read<Block>(piece);
      if (!notes.on_runs.empty()) note_on_runs = std::move(notes.on_runs);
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
    const Reading& reading = reading_of(first_ + i);
    const auto credit = [&](const Piece& piece) {
      state.invocation = std::max(state.invocation, catalog_.journals[piece.journal].invocation);
    };
    PointNote& note = notes_[i];
    note.text.resize(assembly.theory ? 0 : std::min(note.from_theory, note.text.size()));
    std::string note_on_runs;
    if (assembly.theory) {
      const Layout layout = reading.as_recorded(reading.header.theory_layout(point));
      const auto [theory, notes] = read<std::vector<double>>(*assembly.theory);
      for (const std::string& text : notes.on_theory) append_note(note.text, text);
      note.from_theory = note.text.size();
      note_on_runs = notes.on_runs;
      expect_size(theory.size() == layout.size());
      results_.put_theory(i, layout, reading.times, theory);
      if (assembly.replaces_runs || state.runs == 0) credit(*assembly.theory);
    }
    if (!assembly.blocks.empty()) {
      const Layout layout = reading.as_recorded(reading.header.run_layout(point));
      RunTree tree;
      if (assembly.first_run > 0)
        tree.add(
            results_.stored_runs(i, layout, reading.times, assembly.first_run, study_.header.keeps("runs")));
      results_.put_runs(i, layout, reading.times,
                        gather(assembly.blocks, layout.size(), note_on_runs, std::move(tree)).fold());
      std::for_each(assembly.blocks.begin(), assembly.blocks.end(), credit);
    }
    if (state.runs_wanted > 0) append_note(note.text, note_on_runs);
    const auto revision = static_cast<std::uint16_t>(reading.recipe.revision);
    if (assembly.replaces_runs) state.runs = state.runs_wanted;
    if (assembly.replaces_runs || state.runs == 0) state.revision = revision;
    state.theory_revision = state.revision == revision ? 0 : revision;
  }

  // Siblings are merged on the way, so a point carries a few blocks however many tasks it has had.
  void carry(std::size_t row, const Assembly& assembly) {
    const std::vector<Piece> spare = study_.spare_blocks(row, assembly);
    const bool has_part = !assembly.complete() && (assembly.theory || !assembly.blocks.empty());
    if (!has_part && spare.empty()) return;
    Reading& reading = reading_of(row);
    Plan& plan = reading.carried;
    const auto number = static_cast<std::uint32_t>(plan.runs.size());
    const Point point = study_.point(row);
    plan.points.add(point.values());
    plan.runs.push_back(study_.states[row].runs_wanted);
    plan.engines.push_back(spare.empty() ? study_.states[row].engine : spare.front().engine);
    const auto carry_blocks = [&](const std::vector<Piece>& blocks) {
      const std::size_t cells = reading.as_recorded(reading.header.run_layout(point)).size();
      ModelNotes notes;
      for (Block& block : gather(blocks, cells, notes.on_runs).take_blocks()) {
        append_record(carried_records_, RecordKind::block,
                      Outcome<Noted<Block>>{plan.number, number, {std::move(block), notes}});
      }
    };
    if (has_part && assembly.theory) {
      append_record(carried_records_, RecordKind::theory,
                    Outcome<Noted<std::vector<double>>>{plan.number, number,
                                                        read<std::vector<double>>(*assembly.theory)});
    }
    if (has_part) carry_blocks(assembly.blocks);
    carry_blocks(spare);
  }

  void add_bookkeeping(const PointState& state, bool done, const std::vector<double>& times, PointNote note) {
    const Status status = done ? Status::done : (state.message > 0 ? Status::failed : Status::pending);
    numbers_["runs"].push_back(state.runs);
    numbers_["runs_wanted"].push_back(state.runs_wanted);
    numbers_["status"].push_back(static_cast<double>(status));
    numbers_["revision"].push_back(state.revision);
    numbers_["theory_revision"].push_back(state.theory_revision);
    numbers_["invocation"].push_back(state.invocation);
    texts_["message"].push_back(study_.messages[done ? 0 : state.message]);
    numbers_["note_from_theory"].push_back(static_cast<double>(note.from_theory));
    texts_["note"].push_back(std::move(note.text));
    texts_["engine"].push_back(study_.header.declaration().engine_name(state.engine));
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

  std::map<std::uint16_t, Reading> readings_;

  std::size_t first_ = 0;  // The batch's first row.
  std::size_t kept_runs_ = 1;
  std::vector<PointNote> notes_;
  std::map<std::string, std::vector<double>> numbers_;
  std::map<std::string, std::vector<std::string>> texts_;

  std::string carried_records_;
};

}  // namespace

void write_study(ArchiveWriter& archive, Catalog& catalog, const StudyState& study, StopToken stop) {
  StudyWriter(archive, catalog, study, stop).write();
}

}  // namespace etasweep
