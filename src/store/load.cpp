#include "store/load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/found_layout.hpp"
#include "archive/study_layout.hpp"
#include "models/widening.hpp"
#include "store/replay.hpp"

namespace etasweep {
namespace {

void list_foreign_members(const StudyReader& reader, std::vector<std::string>& foreign) {
  for (const std::string& name : reader.group().members()) {
    const bool is_ours = reader.group().has_group(name)
                             ? name == "network" || name == "found" || name == "unfinished"
                             : reader.dataset(name).text_attribute("role").has_value();
    if (!is_ours) foreign.push_back(reader.name() + "/" + name);
  }
}

class StudyLoader {
 public:
  StudyLoader(const StudyReader& reader, StudyState& study) : reader_(reader), study_(study) {}

  void load(StopToken stop) {
    study_.states.resize(reader_.points());
    const std::size_t batch = std::clamp<std::size_t>((1 << 20) / (study_.header.times.size() + 1), 1, 32768);
    for (first_ = 0; first_ < reader_.points(); first_ += batch) {
      stop.poll();
      count_ = std::min(batch, reader_.points() - first_);
      load_points();
      load_counts();
      load_time_sets();
      load_status();
    }
    study_.points.compact();
    study_.quest = read_quest(reader_);
    study_.findings = read_findings(reader_);
  }

 private:
  std::vector<double> numbers(const std::string& name) const {
    return reader_.dataset(name).numbers(first_, count_);
  }
  PointState& state(std::size_t i) { return study_.states[first_ + i]; }

  std::vector<double> parameter_values(const std::string& name) const {
    const Parameter& parameter = study_.header.schema()[find_parameter(study_.header.schema(), name)];
    if (parameter.is_number()) return numbers(name);
    std::vector<double> values;
    for (const std::string& text : reader_.dataset(name).texts(first_, count_)) {
      const std::optional<double> value = text.empty() ? not_a_number : parameter.parse(text);
      if (!value) throw IoError(fmt::format("{} = {} is not declared", name, text));
      values.push_back(*value);
    }
    return values;
  }

  void load_points() {
    const std::vector<std::string> names = reader_.parameters();
    const PointWidener widen(study_.header.schema(), names);
    std::vector<std::vector<double>> columns(names.size());
    for (std::size_t c = 0; c < names.size(); ++c) columns[c] = parameter_values(names[c]);
    std::vector<double> given(names.size());
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t c = 0; c < names.size(); ++c) given[c] = columns[c][i];
      study_.points.add(widen(given));
      const std::size_t row = first_ + i;
      if (row > 0 && study_.points.compare(row - 1, study_.points, row) >= 0) {
        throw IoError(
            fmt::format("the points of study '{}' are out of order: the archive is damaged", reader_.name()));
      }
    }
  }

  template <class T>
  void load_field(const std::string& name, T PointState::*field) {
    const std::vector<double> values = numbers(name);
    for (std::size_t i = 0; i < count_; ++i) state(i).*field = static_cast<T>(values[i]);
  }

  void load_counts() {
    load_field("runs", &PointState::runs);
    load_field("runs_wanted", &PointState::runs_wanted);
    load_field("revision", &PointState::revision);
    load_field("theory_revision", &PointState::theory_revision);
    load_field("invocation", &PointState::invocation);
    const std::vector<std::string> engines = reader_.dataset("engine").texts(first_, count_);
    for (std::size_t i = 0; i < count_; ++i) {
      state(i).source_row = static_cast<std::uint32_t>(first_ + i);
      state(i).engine = study_.header.declaration().engine_named(engines[i]);
    }
  }

  void load_time_sets() {
    const std::vector<double>& times = study_.header.times;
    if (times.empty()) return;
    const std::vector<double> recorded = numbers("recorded");
    std::vector<double> own;
    for (std::size_t i = 0; i < count_; ++i) {
      own.clear();
      for (std::size_t t = 0; t < times.size(); ++t) {
        if (recorded.at(i * times.size() + t) != 0) own.push_back(times[t]);
      }
      state(i).time_set = study_.time_set_index(own);
    }
  }

  void load_status() {
    const std::vector<double> statuses = numbers("status");
    const bool any_failed =
        std::count(statuses.begin(), statuses.end(), static_cast<double>(Status::failed)) > 0;
    const auto messages =
        any_failed ? reader_.dataset("message").texts(first_, count_) : std::vector<std::string>();
    for (std::size_t i = 0; i < count_; ++i) {
      const auto status = static_cast<Status>(statuses[i]);
      PointState& point = state(i);
      point.has_values = status == Status::done || point.revision > 0;
      if (status == Status::done) continue;
      if (status == Status::failed)
        point.message = study_.message_index(messages[i].empty() ? "no reason was stored" : messages[i]);
      const bool has_all_times = study_.time_sets[point.time_set] == study_.header.times;
      const bool has_all_runs = point.runs >= point.runs_wanted;
      point.is_stale = point.has_values && (!has_all_times || has_all_runs);
    }
  }

  const StudyReader& reader_;
  StudyState& study_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
};

void load_archive(Catalog& catalog, const std::string& path, StopToken stop) {
  const ArchiveReader& archive = catalog.archives.emplace_back(path);
  try {
    catalog.archive_id = archive.file().text_attribute("archive_id").value_or("unnamed");
    catalog.invocations = read_provenance(archive);
    for (const std::string& name : archive.study_names()) {
      const StudyReader reader = archive.study(name);
      const PortableHeader stored{reader.attribute("model"), read_study_header(reader)};
      const StudyHeader header = stored.declared(catalog.models);
      expect_only_declared_columns(reader, header);
      StudyLoader(reader, catalog.open_study(header, false)).load(stop);
      list_foreign_members(reader, catalog.foreign);
      if (reader.group().has_group("unfinished"))
        replay_unfinished(catalog, reader.dataset("unfinished/records").bytes());
    }
  } catch (const IoError& error) {
    throw InputError(fmt::format("{}: the archive is damaged ({}); restore it from a copy, or name another",
                                 path, error.what()));
  }
}

// The journals are opened first: a writer deletes one only after publishing all of it, so this order sees
// everything even while a sweep is ending.
Catalog load_once(const ArchivePaths& paths, Models models, StopToken stop) {
  std::vector<File> files;
  for (const std::string& path : paths.journals()) {
    if (std::optional<File> file = File::open_if_present(path)) files.push_back(std::move(*file));
  }
  Catalog catalog{.models = std::move(models)};
  if (paths.archive_exists()) load_archive(catalog, paths.archive(), stop);
  for (File& file : files) {
    const std::string path = file.path();
    try {
      replay_journal(catalog, JournalReader(std::move(file)), path, stop);
    } catch (const IoError& error) {
      throw IoError(
          fmt::format("{}: {}; move this journal away to go on without its work", path, error.what()));
    }
  }
  return catalog;
}

}  // namespace

Catalog load_catalog(const ArchivePaths& paths, const Models& models, StopToken stop) {
  Catalog catalog;
  read_until_undisturbed({paths}, [&] { catalog = load_once(paths, models, stop); });
  return catalog;
}

Catalog load_existing_catalog(const ArchivePaths& paths, const Models& models) {
  Catalog catalog = load_catalog(paths, models);
  if (catalog.archive_id.empty()) throw InputError(paths.archive() + ": there is no such archive");
  return catalog;
}

}  // namespace etasweep
