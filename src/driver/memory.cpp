#include "driver/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>
#include <numeric>

#include "archive/reader.hpp"
#include "core/text.hpp"
#include "data/table.hpp"
#include "driver/machine.hpp"
#include "models/columns.hpp"

namespace etasweep {
namespace {

// Measured; tests/cli/test_estimates.py holds the sums to the peaks of real runs.
constexpr double program_bytes = 24e6;
constexpr double point_bytes = 80;   // Its state, its plan and its theory's place in the journal.
constexpr double runs_bytes = 40;    // The places of its blocks.
constexpr double column_bytes = 12;  // For each parameter that varies, in the job, the plan and the catalog.
constexpr double level_bytes = 64;   // For each distinct value of one.
constexpr double expansion_share = 0.3;     // Of those, for the points of other shards.
constexpr double chosen_point_bytes = 340;  // All of those, and what its strategy keeps of it.
constexpr double least_row_bytes = 500;
constexpr double most_batch_bytes = 30e6;
constexpr double stack_bytes = 8 << 20;
constexpr double other_threads = 4;
constexpr std::size_t tables_held = 4;  // By a process, which drops the oldest.

// A run that lasts longer saves its state, and holds a copy of that meanwhile.
constexpr double seconds_before_saving = 1;

double cells_of(const Layout& layout) { return static_cast<double>(layout.size()); }

// Three moments at each level of the tree, and in the record that is being written or read.
double moments_of(std::uint32_t runs) { return runs == 0 ? 0 : 3.0 * (std::bit_width(runs) + 1); }

double task_bytes(const Request& request, std::uint32_t runs, double theory_cells, double run_cells) {
  const Cost cost = request.study.model->cost(request);
  const double together = std::min(cost.group, runs);
  const bool saves = runs > 0 && cost.run_seconds * cost.group > seconds_before_saving;
  const double copies = together * (request.study.keeps("runs") ? 4 : 1) + moments_of(runs);
  return cost.memory_bytes * (saves ? 2 : 1) + sizeof(double) * (3 * theory_cells + copies * run_cells);
}

double index_bytes_of(const Study& study) {
  const auto points = static_cast<double>(study.points.size());
  double bytes = points * point_bytes;
  bytes +=
      runs_bytes * static_cast<double>(std::ranges::count_if(study.runs, [](auto runs) { return runs > 0; }));
  for (std::size_t column = 0; column < study.points.width(); ++column) {
    const auto levels = static_cast<double>(study.points.levels(column).size());
    if (levels > 1) bytes += points * column_bytes + levels * level_bytes;
  }
  return bytes;
}

// A host holds each table once, whatever the number of its workers.
void add_tables(const Study& study, std::map<std::string, double>& bytes) {
  for (std::size_t column = 0; column < study.points.width(); ++column) {
    const Parameter& parameter = study.header.schema()[column];
    if (parameter.digest != data::digest_of) continue;
    for (const double value : study.points.levels(column)) {
      if (std::isnan(value)) continue;
      const data::TableSummary table = data::summary_of(parameter.texts.at(value));
      bytes[parameter.texts.at(value)] = static_cast<double>(table.rows * table.columns * sizeof(double));
    }
  }
}

double row_bytes_of(const Request& request, std::uint32_t runs) {
  const Layout theory = request.study.theory_layout(request.point);
  const Layout layout = request.study.run_layout(request.point);
  double values = 0;
  for (const Column& column : result_columns(request.study)) {
    const Slot& slot = (column.statistic == Statistic::theory ? theory : layout)[column.quantity->name];
    values += static_cast<double>(slot.size()) * (column.statistic == Statistic::runs ? runs : 1);
  }
  return sizeof(double) * values;
}

// Those of a job's own study are taken to be among the job's points, or the job's among them.
double further_stored_points(const std::vector<Study>& studies, const std::string& archive) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(archive, unknown)) return 0;
  double points = 0;
  try {
    const ArchiveReader reader(archive);
    for (const std::string& name : reader.study_names()) {
      const std::size_t stored = reader.study(name).points();
      const auto own = std::ranges::find(studies, name, [](const Study& study) { return study.header.name; });
      points += static_cast<double>(stored - std::min(stored, own != studies.end() ? own->points.size() : 0));
    }
  } catch (const std::runtime_error&) {
    return 0;  // The store says what is wrong with it.
  }
  return points;
}

}  // namespace

std::size_t points_that_fit(bool is_shard) {
  const AddressSpace space = address_space();
  const double room =
      std::min(usable_memory_bytes(), space.limit - space.unused - other_threads * stack_bytes);
  const double each = (point_bytes + 2 * column_bytes) * (is_shard ? expansion_share : 1);
  constexpr double small_grid = 1e6;  // It is expanded in no time, and then gets the exact account.
  return static_cast<std::size_t>(std::max((room - program_bytes - most_batch_bytes) / each, small_grid));
}

MemoryNeed MemoryNeed::of(const std::vector<Study>& studies, const std::string& archive, std::size_t shards) {
  MemoryNeed need;
  need.points_ = further_stored_points(studies, archive);
  need.index_bytes_ = need.points_ * point_bytes / 2;
  double most = 0;
  std::map<std::string, double> tables;
  for (const Study& study : studies) {
    add_tables(study, tables);
    need.points_ += static_cast<double>(study.points.size());
    need.index_bytes_ += index_bytes_of(study) * std::max(expansion_share, 1 / static_cast<double>(shards));
    const StudyHeader& header = study.header;
    const bool has_dimensions = std::ranges::any_of(
        header.quantities(), [](const Quantity* quantity) { return !quantity->dimensions.empty(); });
    double theory_cells = 0;
    double run_cells = 0;
    double largest = 0;
    for (std::size_t row = 0; row < study.points.size(); ++row) {
      const Request request = study.request(row);
      const std::uint32_t runs = study.runs[row];
      if (row == 0 || has_dimensions) {
        theory_cells = cells_of(header.theory_layout(request.point));
        run_cells = cells_of(header.run_layout(request.point));
      }
      const double task = task_bytes(request, runs, theory_cells, run_cells);
      const double kept = header.keeps("runs") ? 3.0 * runs : 0;
      const double merging = sizeof(double) * (3 * theory_cells + (moments_of(runs) + kept) * run_cells);
      need.task_bytes_ = std::max(need.task_bytes_, task);
      need.publication_bytes_ = std::max(need.publication_bytes_, merging);
      if (merging > largest) {
        largest = merging;
        const double row_bytes = row_bytes_of(request, runs);
        // The copies of one point's row are those of its merging.
        const double other_rows =
            (4 * row_bytes + least_row_bytes) * static_cast<double>(study.points.size() - 1);
        need.batch_bytes_ = std::max({need.batch_bytes_, row_bytes + std::min(other_rows, most_batch_bytes)});
      }
      if (std::max(task, merging) > most)
        std::tie(most, need.study_, need.row_) = std::tuple(std::max(task, merging), &study, row);
    }
  }
  std::vector<double> sizes;
  for (const auto& [path, bytes] : tables) {
    if (sizes.empty() || bytes > std::ranges::max(sizes)) need.largest_table_ = path;
    sizes.push_back(bytes);
  }
  std::ranges::sort(sizes, std::greater());
  sizes.resize(tables_held);
  need.table_bytes_ = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  return need;
}

void MemoryNeed::add_chosen_points(double points) {
  points_ += points;
  index_bytes_ += points * chosen_point_bytes;
  batch_bytes_ = std::max(batch_bytes_, std::min(points * least_row_bytes, most_batch_bytes));
}

double MemoryNeed::rank_bytes(std::size_t threads) const {
  return program_bytes + task_bytes_ * static_cast<double>(threads);
}

double MemoryNeed::master_bytes(std::size_t threads) const {
  return std::max(rank_bytes(threads), program_bytes + publication_bytes_) + index_bytes_ + batch_bytes_ +
         table_bytes_;
}

// A limit on the address space is each process's own, and counts what is mapped but never touched.
MemoryNeed::Balance MemoryNeed::balance(std::size_t threads, std::size_t processes) const {
  const Balance host{master_bytes(threads) + static_cast<double>(processes - 1) * rank_bytes(threads),
                     usable_memory_bytes()};
  const AddressSpace space = address_space();
  const Balance own{
      master_bytes(threads) + space.unused + stack_bytes * (other_threads + static_cast<double>(threads)),
      space.limit};
  return own.limit - own.need < host.limit - host.need ? own : host;
}

std::size_t MemoryNeed::workers_that_fit() const {
  std::size_t threads = usable_cores();
  for (; threads > 0; --threads) {
    if (const auto [need, limit] = balance(threads, 1); need <= limit) break;
  }
  return threads;
}

std::string MemoryNeed::cause_and_hints(std::size_t threads, std::size_t processes) const {
  const double for_one_point =
      std::max(task_bytes_ * static_cast<double>(threads * processes), publication_bytes_);
  if (table_bytes_ > std::max(index_bytes_, for_one_point)) {
    return fmt::format("{} of that is for data, above all {}, so take fewer rows", format_bytes(table_bytes_),
                       largest_table_);
  }
  if (index_bytes_ > for_one_point) {
    return fmt::format("{} of that is for its {:.0f} points, so use fewer, or several archives",
                       format_bytes(index_bytes_), points_);
  }
  const Request request = study_->request(row_);
  std::vector<std::string> hints;
  const NamedEngine& preferred = request.study.declaration().engines.front();
  if (request.engine != Engine::none && request.engine != preferred.engine &&
      request.study.model->obstacle(preferred.engine, request.point).empty()) {
    hints.push_back(fmt::format("use engine: {}, which is exact here", preferred.name));
  }
  if (const auto [need, limit] = balance(1, 1); need <= limit)
    hints.emplace_back("run fewer workers on a host");
  if (request.study.keeps("runs")) hints.emplace_back("leave runs out of keep");
  hints.emplace_back("choose a smaller point or fewer times");
  return fmt::format("its largest point is {}, so {}", request.point.identity(), join(hints, ", or "));
}

void MemoryNeed::require_room_for(std::size_t threads, std::size_t processes) const {
  const auto [need, limit] = balance(threads, processes);
  if (need <= limit || study_ == nullptr) return;
  throw InputError(fmt::format(
      "{}: the sweep needs {} of memory{}, but the limit here is {}; {}", study_->source, format_bytes(need),
      threads * processes > 1 ? " with " + counted(threads * processes, "worker") : "", format_bytes(limit),
      cause_and_hints(threads, processes)));
}

}  // namespace etasweep
