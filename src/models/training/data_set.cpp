#include "models/training/data_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "data/host_array.hpp"
#include "models/training/shared_memo.hpp"

namespace etasweep::training {
namespace {

[[noreturn]] void refuse_other_numbers(const std::string& path) {
  throw InputError(
      fmt::format("{} does not hold the numbers that it held when the job was read: it has changed since, or "
                  "this host has "
                  "another file there; make it the same everywhere, and run again",
                  path));
}

// In memory, the rows of inputs are followed by a row of their means, a row of their scales, and the labels.
struct Arrangement {
  std::size_t rows;
  std::size_t inputs;

  std::size_t labels_at() const { return (rows + 2) * padded(inputs); }
  std::size_t size() const { return labels_at() + padded(rows); }
};

void read_examples(const std::string& path, const data::TableSummary& table, std::size_t label,
                   MutableView inputs, double* labels) {
  std::size_t done = 0;
  const data::TableSummary found = data::read_table(path, [&](std::span<const double> row) {
    if (done == table.rows || row.size() != table.columns) refuse_other_numbers(path);
    std::ranges::copy(row.first(label), inputs[done].data());
    std::ranges::copy(row.subspan(label + 1), inputs[done].data() + label);
    labels[done++] = row[label];
  });
  if (found.digest != table.digest) refuse_other_numbers(path);
}

// Sums are taken from the first row, so that a constant column has exactly its value for a mean.
void find_moments(View inputs, bool to_unit, std::span<double> means, std::span<double> scales) {
  const auto count = static_cast<double>(inputs.rows);
  for (std::size_t i = 0; i < inputs.rows; ++i) {
    for (std::size_t j = 0; j < inputs.columns; ++j) means[j] += inputs[i][j] - inputs[0][j];
  }
  for (std::size_t j = 0; j < inputs.columns; ++j) means[j] = inputs[0][j] + means[j] / count;
  for (std::size_t i = 0; to_unit && i < inputs.rows; ++i) {
    for (std::size_t j = 0; j < inputs.columns; ++j)
      scales[j] += (inputs[i][j] - means[j]) * (inputs[i][j] - means[j]);
  }
  for (double& scale : scales) scale = scale > 0 ? std::sqrt(scale / count) : 1;
}

// `training` is null for the training set itself.
void standardise(MutableView inputs, bool to_unit, const DataSet* training) {
  if (training == nullptr)
    find_moments(inputs.constant(), to_unit, inputs[inputs.rows], inputs[inputs.rows + 1]);
  const View source = training != nullptr ? training->examples.inputs : inputs.constant();
  const std::span<const double> means = source[source.rows], scales = source[source.rows + 1];
  for (std::size_t i = 0; i < inputs.rows; ++i) {
    for (std::size_t j = 0; j < inputs.columns; ++j) inputs[i][j] = (inputs[i][j] - means[j]) / scales[j];
  }
}

}  // namespace

std::shared_ptr<const data::TableSummary> table_of(const Point& point, std::string_view parameter) {
  static SharedMemo<std::pair<std::string, double>, data::TableSummary, 4096> known;
  const std::string& path = point.text(parameter);
  return known.get({path, point[parameter]}, [&] {
    Parameter again{.type = ParameterType::file, .digest = data::digest_of};
    if (again.learn(path) != point[parameter]) refuse_other_numbers(path);
    return data::summary_of(path);
  });
}

std::size_t label_column(const Point& point) {
  const auto table = table_of(point, "data");
  const std::string& target = point.text("target");
  if (target.empty()) return table->columns - 1;
  const auto namesakes = std::ranges::count(table->names, target);
  if (namesakes == 1) return std::ranges::find(table->names, target) - table->names.begin();
  const double number = parse_number(target).value_or(0);
  if (namesakes == 0 && number >= 1 && number <= static_cast<double>(table->columns) &&
      number == std::floor(number))
    return static_cast<std::size_t>(number) - 1;
  const std::string hint = namesakes == 0 ? suggestion(target, table->names) : "";
  throw InputError(fmt::format(
      "target is '{}', but {} has {}{}", target, point.text("data"),
      table->names.empty() ? "no header"
                           : (namesakes == 0 ? "no column of that name" : "several columns of that name"),
      hint.empty() ? fmt::format("; give a name from its header, or a number from 1 to {}", table->columns)
                   : hint));
}

std::shared_ptr<const DataSet> load_data_set(const Point& point, std::string_view parameter) {
  if (std::isnan(point[parameter])) return nullptr;
  const std::size_t label = label_column(point);
  const std::string& method = point.choice("standardize");
  const bool by_others = parameter != "data" && method != "none";
  const Hash128 identity = hash128(
      fmt::format("examples {} {} {} {}", point[parameter], label, method, by_others ? point["data"] : 0));
  static SharedMemo<Hash128, DataSet> loaded;
  return loaded.get(identity, [&] {
    const auto table = table_of(point, parameter);
    const auto training = by_others ? load_data_set(point, "data") : nullptr;
    const Arrangement shape{table->rows, table->columns - 1};
    auto memory =
        std::make_shared<const data::HostArray>(identity, shape.size(), [&](std::span<double> values) {
          const MutableView inputs{values.data(), shape.rows, shape.inputs, padded(shape.inputs)};
          read_examples(point.text(parameter), *table, label, inputs, &values[shape.labels_at()]);
          if (method != "none") standardise(inputs, method == "unit", training.get());
        });
    const std::span<const double> values = memory->values();
    return DataSet{.examples = {.inputs = {values.data(), shape.rows, shape.inputs, padded(shape.inputs)},
                                .labels = values.subspan(shape.labels_at(), shape.rows)},
                   .identity = identity,
                   .memory = std::move(memory)};
  });
}

}  // namespace etasweep::training
