#include "archive/study_layout.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "models/declaration_json.hpp"

namespace etasweep {
namespace {

struct Contents {
  const StudyHeader& header;
  const PointTable& points;

  Point point(std::size_t row) const { return {header.schema(), points.row(row)}; }
};

void describe_notation(const h5::Dataset& dataset, const Notation& declared, const std::string& name) {
  const Notation notation = with_custom(declared, name);
  if (notation.role != Role::none) dataset.set_attribute("meaning", role_name(notation.role));
  if (!notation.label.empty()) dataset.set_attribute("label", notation.label);
  if (!notation.symbol.empty()) dataset.set_attribute("symbol", notation.symbol);
}

bool is_ever_set(const Contents& study, std::size_t index) {
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    if (!study.point(row).at_default(index)) return true;
  }
  return false;
}

void write_network(ArchiveWriter& archive, const h5::Group& study, const StudyHeader& header) {
  if (header.network.empty()) return;
  const h5::Group group = study.create_group("network");
  for (const NetworkArray& array : header.network) {
    const Parameter& parameter = header.schema()[find_parameter(header.schema(), array.name)];
    DatasetSpec spec{.name = array.name,
                     .long_name = parameter.description,
                     .role = "parameter",
                     .axes = {array.name + "_row"}};
    archive.add_dimension(group, spec.axes.back(), "row of " + array.name, array.rows);
    if (array.columns > 0) {
      archive.add_dimension(group, spec.axes.emplace_back(array.name + "_column"), "column of " + array.name,
                            array.columns);
    }
    archive.write(archive.add_dataset(group, spec), 0, array.values);
  }
}

void describe_parameter(const h5::Dataset& dataset, const Parameter& parameter) {
  constexpr const char* types[] = {"real", "integer", "choice", "text", "file"};
  dataset.set_attribute("type", types[static_cast<int>(parameter.type)]);
  describe_notation(dataset, parameter.notation, parameter.name);
  if (parameter.is_var) dataset.set_attribute("var", std::uint64_t{1});
  if (!parameter.tied_to.empty()) dataset.set_attribute("tied_to", join(parameter.tied_to, " "));
  if (!parameter.choices.empty()) dataset.set_attribute("choices", join(parameter.choices, " "));
  std::vector<std::string> aliases;
  for (const Alias& alias : parameter.aliases)
    aliases.push_back(alias.name + "=" + format_number(alias.value));
  if (!aliases.empty()) dataset.set_attribute("aliases", join(aliases, " "));
  if (!parameter.default_from.empty()) {
    dataset.set_attribute("default", parameter.default_from);
  } else if (!parameter.required) {
    dataset.set_attribute("default",
                          parameter.format(parameter.choices.empty() ? parameter.default_value : 0));
  }
}

void write_parameter(ArchiveWriter& archive, const h5::Group& group, const Contents& study, std::size_t index,
                     StopToken stop) {
  const Parameter& parameter = study.header.schema()[index];
  const bool is_text = !parameter.is_number();
  const h5::Dataset dataset = archive.add_dataset(group, {parameter.name,
                                                          parameter.description,
                                                          "parameter",
                                                          is_text ? h5::Type::text : h5::Type::float64,
                                                          {"point"}});
  describe_parameter(dataset, parameter);
  constexpr std::size_t batch = 32768;
  for (std::size_t first = 0; first < study.points.size(); first += batch) {
    stop.poll();
    std::vector<double> numbers;
    std::vector<std::string> texts;
    for (std::size_t row = first; row < std::min(first + batch, study.points.size()); ++row) {
      const double value = study.points.at(row, index);
      is_text ? texts.push_back(parameter.format(value)) : numbers.push_back(value);
    }
    is_text ? archive.write(dataset, first, texts) : archive.write(dataset, first, numbers);
  }
}

/// The size of an axis along which points are padded to the largest.
struct PaddedAxis {
  std::size_t size = 1;
  double filled = 1;  ///< The share that is not padding.
};

using PaddedAxes = std::map<std::string, PaddedAxis>;

PaddedAxes padded_axes(const Contents& study, KeptRuns kept) {
  const auto axis_of = [&](std::size_t most, double total) {
    const std::size_t size = std::max<std::size_t>(most, 1);
    return PaddedAxis{size,
                      total / static_cast<double>(size * std::max<std::size_t>(study.points.size(), 1))};
  };
  PaddedAxes axes = {{"run", axis_of(kept.most, kept.total)}};
  for (const Quantity* quantity : study.header.quantities()) {
    for (const std::string& dimension : quantity->dimensions) {
      if (axes.contains(dimension)) continue;
      std::size_t most = 0;
      double total = 0;
      for (std::size_t row = 0; row < study.points.size(); ++row) {
        const std::size_t extent = study.header.extent(dimension, study.point(row));
        most = std::max(most, extent);
        total += static_cast<double>(extent);
      }
      axes[dimension] = axis_of(most, total);
    }
  }
  return axes;
}

DatasetSpec column_spec(const StudyHeader& header, const Column& column, const PaddedAxes& padded) {
  const Quantity& quantity = *column.quantity;
  DatasetSpec spec{
      .name = column.name,
      .long_name = column.long_name(),
      .role = column.is_result() ? "result" : (column.statistic == Statistic::runs ? "runs" : "bookkeeping"),
      .type = column.statistic == Statistic::count ? h5::Type::int32 : h5::Type::float64,
      .axes = {"point"}};
  if (column.statistic == Statistic::runs) spec.axes.emplace_back("run");
  if (quantity.over_time) spec.axes.push_back(header.time_parameter()->name);
  spec.axes.insert(spec.axes.end(), quantity.dimensions.begin(), quantity.dimensions.end());
  double values = quantity.over_time ? static_cast<double>(header.times.size()) : 1;
  double filled = 1;
  for (const auto& [name, axis] : padded) {
    if (std::ranges::find(spec.axes, name) == spec.axes.end()) continue;
    values *= static_cast<double>(axis.size);
    filled *= axis.filled;
  }
  spec.packing = h5::packing_for(values, filled * values);
  return spec;
}

h5::Dataset add_column(ArchiveWriter& archive, const h5::Group& group, const Column& column,
                       const DatasetSpec& spec, const PaddedAxes& padded) {
  const Quantity& quantity = *column.quantity;
  for (const std::string& axis : spec.axes) {
    if (!group.has(axis))
      archive.add_dimension(group, axis, join(split(axis, '_'), " "), padded.at(axis).size);
  }
  h5::Dataset dataset = archive.add_dataset(group, spec);
  dataset.set_attribute("quantity", quantity.name);
  describe_notation(dataset, quantity.notation, quantity.name);
  dataset.set_attribute("statistic", statistic_name(column.statistic));
  constexpr const char* finite_sizes[] = {"inverse_n", "spectral_edge", "time_scale", "included", "unknown"};
  if (column.statistic == Statistic::mean)
    dataset.set_attribute("finite_size", finite_sizes[static_cast<int>(quantity.finite_size)]);
  if (column.statistic == Statistic::mean && !quantity.censored_by.empty())
    dataset.set_attribute("censored_by", quantity.censored_by);
  return dataset;
}

std::vector<DatasetSpec> bookkeeping_specs(const StudyHeader& header) {
  const auto spec = [](const char* name, const char* long_name, h5::Type type) {
    return DatasetSpec{name, long_name, "bookkeeping", type, {"point"}};
  };
  std::vector<DatasetSpec> specs = {
      spec("runs", "runs behind the stored values", h5::Type::int32),
      spec("runs_wanted", "runs asked for", h5::Type::int32),
      spec("status", "0 pending, 1 done, 2 failed", h5::Type::int8),
      spec("message", "why the point failed", h5::Type::text),
      spec("note", "why a value is missing, or less than it seems", h5::Type::text),
      spec("note_from_theory", "bytes at the front of the note that came with the theory", h5::Type::int32),
      spec("engine", "simulation engine", h5::Type::text),
      spec("revision", "revision of the model's numerics", h5::Type::int32),
      spec("theory_revision", "later revision that recomputed the theory alone, or 0", h5::Type::int32),
      spec("invocation", "row of provenance", h5::Type::int32),
  };
  if (const Parameter* time = header.time_parameter()) {
    specs.push_back(spec("recorded", "1 at the times that the point was computed for", h5::Type::int8));
    specs.back().axes.push_back(time->name);
  }
  return specs;
}

}  // namespace

std::vector<std::string> write_parameters(ArchiveWriter& archive, const h5::Group& group,
                                          const StudyHeader& header, const PointTable& points,
                                          const std::vector<std::string>& left_out, StopToken stop) {
  const Contents study{header, points};
  std::vector<std::string> parameters;
  for (std::size_t i = 0; i < header.schema().size(); ++i) {
    const Parameter& parameter = header.schema()[i];
    if (parameter.is_time || !parameter.used_by(header.measure)) continue;
    if (std::ranges::find(left_out, parameter.name) != left_out.end()) continue;
    write_parameter(archive, group, study, i, stop);
    if (!parameter.added_later || is_ever_set(study, i)) parameters.push_back(parameter.name);
  }
  group.set_attribute("parameters", join(parameters, " "));
  return parameters;
}

StudyDatasets::StudyDatasets(ArchiveWriter& archive, const StudyHeader& header, const PointTable& points,
                             KeptRuns kept, StopToken stop)
    : group(archive.root().create_group(header.name)), columns(result_columns(header)) {
  const Contents study{header, points};
  Declaration declared = header.declaration();
  group.set_attribute("model", declared.name);
  if (!declared.source.empty()) group.set_attribute("source", std::exchange(declared.source, {}));
  std::erase_if(declared.measures, [&](const Measure& measure) { return measure.name != header.measure; });
  group.set_attribute("declaration", declaration_to_json(declared));
  group.set_attribute("measure", header.measure);
  group.set_attribute("seed", header.seed);
  group.set_attribute("keep", join(header.keep, " "));
  group.set_attribute("paired", join(header.paired, " "));
  write_network(archive, group, header);

  archive.add_dimension(group, "point", "point of the sweep", study.points.size());
  if (const Parameter* time = header.time_parameter()) {
    archive.add_dimension(group, time->name, time->description, header.times);
    describe_notation(group.dataset(time->name), time->notation, time->name);
    group.set_attribute("time", time->name);
  }

  const std::vector<std::string> parameters = write_parameters(archive, group, header, points, {}, stop);
  std::vector<std::string> names;
  const PaddedAxes padded = padded_axes(study, kept);
  for (const Column& column : columns) {
    const DatasetSpec spec = column_spec(header, column, padded);
    results.push_back(add_column(archive, group, column, spec, padded));
    packings.push_back(spec.packing);
    results.back().set_attribute("coordinates", join(parameters, " "));
    if (column.is_result()) names.push_back(column.name);
  }
  group.set_attribute("columns", join(names, " "));
  for (const DatasetSpec& spec : bookkeeping_specs(header))
    bookkeeping.emplace(spec.name, archive.add_dataset(group, spec));
}

StudyHeader read_study_header(const StudyReader& reader) {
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
  if (const std::string text = reader.attribute("declaration"); !text.empty()) {
    Declaration declared = declaration_from_json(text);
    declared.name = reader.attribute("model");
    declared.source = reader.attribute("source");
    header.own_declaration = std::make_shared<const Declaration>(std::move(declared));
  }
  return header;
}

void expect_only_declared_columns(const StudyReader& reader, const StudyHeader& header) {
  const std::vector<Column> known = result_columns(header);
  for (const std::string& name : reader.columns()) {
    if (std::ranges::find(known, name, &Column::name) == known.end())
      throw IoError("the column " + name + " of study '" + header.name + "' is not declared");
  }
}

}  // namespace etasweep
