#include "archive/writer.hpp"

#include <algorithm>
#include <numeric>

#include "archive/reader.hpp"
#include "archive/seal.hpp"
#include "core/bytes.hpp"
#include "core/hash.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

std::uint64_t hash_of(std::span<const double> numbers) {
  return hash64({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

std::size_t width_of(const h5::Dataset& dataset) {
  return dataset.shape().size() > 1 ? dataset.shape()[1] : 1;
}

h5::Dataset create_scale(const h5::Group& group, const std::string& name, const std::string& long_name,
                         h5::Type type, std::size_t size) {
  h5::Dataset scale = group.create_dataset(name, type, {size});
  scale.make_scale(name);
  scale.set_attribute("long_name", long_name);
  scale.set_attribute("role", "dimension");
  return scale;
}

}  // namespace

ArchiveWriter::ArchiveWriter(std::string path, const std::string& archive_id)
    : path_(std::move(path)), file_(h5::File::create(path_)) {
  root().set_attribute("format", "etasweep");
  root().set_attribute("format_version", archive_format_version);
  root().set_attribute("archive_id", archive_id);
}

void ArchiveWriter::add_dimension(const h5::Group& group, const std::string& name,
                                  const std::string& long_name, std::size_t size) {
  const h5::Dataset scale = create_scale(group, name, long_name, h5::Type::int64, size);
  constexpr std::size_t batch = 1 << 16;
  for (std::size_t first = 0; first < size; first += batch) {
    std::vector<double> numbers(std::min(batch, size - first));
    std::iota(numbers.begin(), numbers.end(), static_cast<double>(first));
    write(scale, first, numbers);
  }
}

void ArchiveWriter::add_dimension(const h5::Group& group, const std::string& name,
                                  const std::string& long_name, const std::vector<double>& values) {
  write(create_scale(group, name, long_name, h5::Type::float64, values.size()), 0, values);
}

void ArchiveWriter::add_bytes(const h5::Group& group, const std::string& name, const std::string& long_name,
                              const std::string& bytes) {
  const h5::Dataset dataset = create_scale(group, name, long_name, h5::Type::bytes, bytes.size());
  dataset.write_bytes(bytes);
  written_.push_back({dataset.path(), h5::Type::bytes, 0, bytes.size(), 1, hash64(bytes)});
}

h5::Dataset ArchiveWriter::add_dataset(const h5::Group& group, const DatasetSpec& spec) {
  std::vector<h5::Dataset> scales;
  h5::Shape shape;
  for (const std::string& axis : spec.axes) shape.push_back(scales.emplace_back(group.dataset(axis)).rows());
  h5::Dataset dataset = group.create_dataset(spec.name, spec.type, shape, spec.packing);
  for (unsigned axis = 0; axis < scales.size(); ++axis) dataset.attach_scale(axis, scales[axis]);
  dataset.set_attribute("long_name", spec.long_name);
  dataset.set_attribute("role", spec.role);
  dataset.set_attribute("axes", join(spec.axes, " "));
  return dataset;
}

void ArchiveWriter::write(const h5::Dataset& dataset, std::size_t first_row,
                          std::span<const double> numbers) {
  if (numbers.empty()) return;
  dataset.write(first_row, numbers);
  const std::size_t rows = numbers.size() / dataset.row_size();
  written_.push_back(
      {dataset.path(), h5::Type::float64, first_row, rows, width_of(dataset), hash_of(numbers)});
}

void ArchiveWriter::write(const h5::Dataset& dataset, std::size_t first_row,
                          const std::vector<std::string>& texts) {
  if (std::ranges::all_of(texts, &std::string::empty)) return;  // As it reads anyway.
  dataset.write(first_row, texts);
  written_.push_back(
      {dataset.path(), h5::Type::text, first_row, texts.size(), width_of(dataset), hash64(to_bytes(texts))});
}

void ArchiveWriter::write_unpadded(const h5::Dataset& dataset, std::size_t first_row,
                                   std::span<const double> numbers, double padding) {
  const std::size_t row_size = dataset.row_size();
  const std::size_t entry_size = row_size / width_of(dataset);
  for (std::size_t row = 0; row < numbers.size() / row_size; ++row) {
    const std::span<const double> values = numbers.subspan(row * row_size, row_size);
    std::size_t used = row_size;
    while (used > 0 && same_value(values[used - 1], padding)) --used;
    const std::size_t width = (used + entry_size - 1) / entry_size;
    write(dataset.narrowed(width), first_row + row, values.first(width * entry_size));
  }
}

void ArchiveWriter::close() {
  root().flush();
  std::vector<h5::ByteRange> references = root().unchecked_ranges();
  file_.reset();
  seal_file(path_, std::move(references));
}

void ArchiveWriter::verify(StopToken stop) const {
  std::vector<const Written*> order;
  order.reserve(written_.size());
  for (const Written& write : written_) order.push_back(&write);
  std::stable_sort(order.begin(), order.end(), [](auto* a, auto* b) { return a->dataset < b->dataset; });

  const h5::File file = h5::File::open(path_);
  check_seal(path_);
  std::optional<h5::Dataset> dataset;  // Stays open over its writes, so that a chunk is read only once.
  for (const Written* write : order) {
    stop.poll();
    if (!dataset || dataset->path() != write->dataset) dataset = file.dataset(write->dataset);
    const std::uint64_t found = [&] {
      if (write->type == h5::Type::bytes) return hash64(dataset->bytes());
      if (write->type == h5::Type::text)
        return hash64(to_bytes(dataset->texts(write->first_row, write->row_count)));
      return hash_of(dataset->narrowed(write->width).numbers(write->first_row, write->row_count));
    }();
    if (found != write->hash) {
      throw IoError(path_ + ": " + write->dataset +
                    " does not read back as it was written; is the disk full?");
    }
  }
}

}  // namespace etasweep
