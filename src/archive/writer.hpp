// Writes a new archive file, and proves afterwards that it holds what was written.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "archive/hdf5.hpp"
#include "core/stop.hpp"

namespace etasweep {

struct DatasetSpec {
  std::string name;
  std::string long_name;
  std::string role;
  h5::Type type = h5::Type::float64;
  std::vector<std::string> axes;  ///< Dimensions already added to the group.
  h5::Packing packing = h5::Packing::dense;
};

class ArchiveWriter {
 public:
  ArchiveWriter(std::string path, const std::string& archive_id);

  const h5::File& root() const { return file_.value(); }

  /// A dimension scale that counts from 0.
  void add_dimension(const h5::Group& group, const std::string& name, const std::string& long_name,
                     std::size_t size);

  /// A dimension scale with these values.
  void add_dimension(const h5::Group& group, const std::string& name, const std::string& long_name,
                     const std::vector<double>& values);

  /// Bytes, as a dimension scale of their own.
  void add_bytes(const h5::Group& group, const std::string& name, const std::string& long_name,
                 const std::string& bytes);

  h5::Dataset add_dataset(const h5::Group& group, const DatasetSpec& spec);

  void write(const h5::Dataset& dataset, std::size_t first_row, std::span<const double> numbers);
  void write(const h5::Dataset& dataset, std::size_t first_row, const std::vector<std::string>& texts);

  /// As `write`, but each row ends with its last entry along the second axis that is not all `padding`.
  void write_unpadded(const h5::Dataset& dataset, std::size_t first_row, std::span<const double> numbers,
                      double padding);

  /// Seals the file too. No group or dataset of the file may still be open.
  void close();

  /// Reopens the closed file and reads back every write. On a full disk, HDF5 may report no error before
  /// this.
  void verify(StopToken stop) const;

 private:
  struct Written {
    std::string dataset;
    h5::Type type;
    std::size_t first_row;
    std::size_t row_count;
    std::size_t width;  ///< Along the second axis.
    std::uint64_t hash;
  };

  std::string path_;
  std::optional<h5::File> file_;
  std::vector<Written> written_;
};

}  // namespace etasweep
