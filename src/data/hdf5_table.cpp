// HDF5 files with the inputs in X and the labels in y. Further axes of X, such as an image's, are flattened.
#include <fmt/core.h>

#include <algorithm>

#include "archive/hdf5.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "data/formats.hpp"

namespace etasweep::data {
namespace {

h5::Dataset numbers_named(const h5::File& file, const std::string& name) {
  if (!file.has(name) || file.has_group(name)) {
    const std::vector<std::string> members = file.members();
    throw InputError(fmt::format("needs the datasets X and y, but has {}",
                                 members.empty() ? "none" : join(members, ", ")));
  }
  h5::Dataset dataset = file.dataset(name);
  if (dataset.is_text()) throw InputError(fmt::format("{} holds text; store numbers", name));
  return dataset;
}

void read_datasets(const h5::File& file, const RowSink& sink) {
  const h5::Dataset X = numbers_named(file, "X"), y = numbers_named(file, "y");
  if (y.row_size() != 1 || y.rows() != X.rows()) {
    throw InputError(fmt::format("X has {}, but y has {} of {}; give one label for each row",
                                 counted(X.rows(), "row"), counted(y.rows(), "row"),
                                 counted(y.row_size(), "number")));
  }
  const std::size_t inputs = X.row_size(), step = rows_per_read(inputs);
  require_room_for(static_cast<double>(X.rows()), static_cast<double>(inputs) + 1);
  std::vector<double> row(inputs + 1);
  for (std::size_t first = 0; first < X.rows(); first += step) {
    const std::size_t count = std::min(step, X.rows() - first);
    const std::vector<double> numbers = X.numbers(first, count), labels = y.numbers(first, count);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(numbers.data() + i * inputs, inputs, row.data());
      row.back() = labels[i];
      sink(row);
    }
  }
}

}  // namespace

void read_hdf5_table(const std::string& path, const RowSink& sink) {
  try {
    read_datasets(h5::File::open(path), sink);
  } catch (const IoError& error) {
    throw InputError(error.what());
  }
}

}  // namespace etasweep::data
