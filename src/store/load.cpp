#include "store/load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "models/columns.hpp"

namespace etasweep {
namespace {

[[noreturn]] void refuse_newer(const std::string& study, const std::string& what) {
  throw InputError(
      fmt::format("study '{}' has {}, which this etasweep does not know; unless the archive is damaged, use "
                  "a newer release",
                  study, what));
}

StudyHeader read_header(const StudyReader& reader, const Models& models) {
  StudyHeader header{.name = reader.name(),
                     .measure = reader.attribute("measure"),
                     .seed = reader.group().integer_attribute("seed").value_or(0),
                     .keep = split(reader.attribute("keep"), ' '),
                     .paired = split(reader.attribute("paired"), ' '),
                     .times = reader.times()};
  if (reader.group().has_group("network")) {
    const h5::Group network = reader.group().group("network");
    for (const std::string& name : network.members()) {
      const h5::Dataset array = network.dataset(name);
      if (array.text_attribute("role") == "dimension") continue;
      header.network.push_back(
          {name, array.rows(), array.shape().size() > 1 ? array.row_size() : 0, array.numbers()});
    }
  }
  header = PortableHeader{reader.attribute("model"), header}.resolve(models);

  // Publishing rewrites every study, and would drop a column that this build does not declare.
  const std::vector<Column> known = result_columns(header);
  for (const std::string& name : reader.columns()) {
    const auto has_name = [&](const Column& column) { return column.name == name; };
    if (std::none_of(known.begin(), known.end(), has_name)) refuse_newer(header.name, "the column " + name);
  }
  return header;
}

void list_foreign_members(const StudyReader& reader, std::vector<std::string>& foreign) {
  for (const std::string& name : reader.group().members()) {
    const bool is_ours = reader.group().has_group(name)
                             ? name == "network" || name == "unfinished"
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
  }

 private:
  std::vector<double> numbers(const std::string& name) const {
    return reader_.dataset(name).numbers(first_, count_);
  }
  PointState& state(std::size_t i) { return study_.states[first_ + i]; }

  std::vector<double> parameter_values(const std::string& name) const {
    const Parameter& parameter = study_.header.schema()[find_parameter(study_.header.schema(), name)];
    if (parameter.type != ParameterType::choice) return numbers(name);
    std::vector<double> values;
    for (const std::string& text : reader_.dataset(name).texts(first_, count_)) {
      const std::optional<double> value = parameter.parse(text);
      if (!value) refuse_newer(study_.header.name, fmt::format("{} = {}", name, text));
      values.push_back(*value);
    }
    return values;
  }

  void load_points() {
    const std::vector<std::string> names = reader_.parameters();
    const PointWidener widen(study_.header, names);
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

}  // namespace

void load_archive(Catalog& catalog, const std::string& path, StopToken stop) {
  const ArchiveReader& archive = catalog.archives.emplace_back(path);
  try {
    catalog.archive_id = archive.file().text_attribute("archive_id").value_or("unnamed");
    catalog.invocations = read_provenance(archive);
    for (const std::string& name : archive.study_names()) {
      const StudyReader reader = archive.study(name);
      StudyLoader(reader, catalog.open_study(read_header(reader, catalog.models), false)).load(stop);
      list_foreign_members(reader, catalog.foreign);
      if (reader.group().has_group("unfinished"))
        catalog.replay_unfinished(reader.dataset("unfinished/records").bytes());
    }
  } catch (const IoError& error) {
    throw InputError(fmt::format("{}: the archive is damaged ({}); restore it from a copy, or name another",
                                 path, error.what()));
  }
}

PointWidener::PointWidener(const StudyHeader& header, const std::vector<std::string>& names)
    : schema_(header.schema()), position_(schema_.size()) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t index = find_parameter(schema_, names[i]);
    if (index == schema_.size()) refuse_newer(header.name, "the parameter " + names[i]);
    position_[index] = i;
  }
}

std::vector<double> PointWidener::operator()(const std::vector<double>& given) const {
  std::vector<double> values;
  values.reserve(schema_.size());
  for (std::size_t i = 0; i < schema_.size(); ++i) {
    values.push_back(position_[i] ? given[*position_[i]] : default_of(schema_, i, values));
  }
  return values;
}

}  // namespace etasweep
