#include "store/study_datasets.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace etasweep {
namespace {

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
  constexpr const char* types[] = {"real", "integer", "choice"};
  dataset.set_attribute("type", types[static_cast<int>(parameter.type)]);
  if (!parameter.choices.empty()) dataset.set_attribute("choices", join(parameter.choices, " "));
  std::vector<std::string> aliases;
  for (const Alias& alias : parameter.aliases)
    aliases.push_back(alias.name + "=" + format_number(alias.value));
  if (!aliases.empty()) dataset.set_attribute("aliases", join(aliases, " "));
  if (!parameter.default_from.empty()) {
    dataset.set_attribute("default", parameter.default_from);
  } else if (!parameter.required) {
    dataset.set_attribute(
        "default", parameter.format(parameter.type == ParameterType::choice ? 0 : parameter.default_value));
  }
}

void write_parameter(ArchiveWriter& archive, const h5::Group& group, const StudyState& study,
                     std::size_t index, StopToken stop) {
  const Parameter& parameter = study.header.schema()[index];
  const bool is_text = parameter.type == ParameterType::choice;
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

std::size_t largest_extent(const StudyState& study, const std::string& dimension) {
  std::size_t largest = 1;
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    if (dimension != "run") {
      largest = std::max(largest, study.header.extent(dimension, study.point(row)));
      continue;
    }
    const PointState& state = study.states[row];
    largest = std::max<std::size_t>(largest, study.assemble(row).complete() ? state.runs_wanted : state.runs);
  }
  return largest;
}

h5::Dataset add_column(ArchiveWriter& archive, const h5::Group& group, const StudyState& study,
                       const Column& column) {
  const Quantity& quantity = *column.quantity;
  const bool is_count = column.statistic == Statistic::count;
  DatasetSpec spec{.name = column.name,
                   .long_name = column.long_name(),
                   .role = column.is_result() ? "result" : (is_count ? "bookkeeping" : "runs"),
                   .type = is_count ? h5::Type::int32 : h5::Type::float64,
                   .axes = {"point"}};
  if (column.statistic == Statistic::runs) spec.axes.emplace_back("run");
  if (quantity.over_time) spec.axes.push_back(study.header.time_parameter()->name);
  spec.axes.insert(spec.axes.end(), quantity.dimensions.begin(), quantity.dimensions.end());
  for (const std::string& axis : spec.axes) {
    if (!group.has(axis))
      archive.add_dimension(group, axis, join(split(axis, '_'), " "), largest_extent(study, axis));
  }
  h5::Dataset dataset = archive.add_dataset(group, spec);
  dataset.set_attribute("quantity", quantity.name);
  dataset.set_attribute("statistic", statistic_name(column.statistic));
  constexpr const char* finite_sizes[] = {"inverse_n", "spectral_edge", "time_scale", "included"};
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

StudyDatasets::StudyDatasets(ArchiveWriter& archive, const StudyState& study, StopToken stop)
    : group(archive.root().create_group(study.header.name)), columns(result_columns(study.header)) {
  const StudyHeader& header = study.header;
  group.set_attribute("model", header.model->declaration().name);
  group.set_attribute("measure", header.measure);
  group.set_attribute("seed", header.seed);
  group.set_attribute("keep", join(header.keep, " "));
  group.set_attribute("paired", join(header.paired, " "));
  write_network(archive, group, header);

  archive.add_dimension(group, "point", "point of the sweep", study.points.size());
  if (const Parameter* time = header.time_parameter()) {
    archive.add_dimension(group, time->name, time->description, header.times);
    group.set_attribute("time", time->name);
  }

  std::vector<std::string> parameters;
  for (std::size_t i = 0; i < header.schema().size(); ++i) {
    const Parameter& parameter = header.schema()[i];
    if (parameter.is_time || !parameter.used_by(header.measure)) continue;
    write_parameter(archive, group, study, i, stop);
    parameters.push_back(parameter.name);
  }
  group.set_attribute("parameters", join(parameters, " "));

  std::vector<std::string> names;
  for (const Column& column : columns) {
    results.push_back(add_column(archive, group, study, column));
    results.back().set_attribute("coordinates", join(parameters, " "));
    if (column.is_result()) names.push_back(column.name);
  }
  group.set_attribute("columns", join(names, " "));
  for (const DatasetSpec& spec : bookkeeping_specs(header))
    bookkeeping.emplace(spec.name, archive.add_dataset(group, spec));
}

}  // namespace etasweep
