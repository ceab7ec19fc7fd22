// Tables of numbers in users' files: delimited text, NumPy's .npy, and HDF5 with the datasets X and y.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace etasweep::data {

struct TableSummary {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<std::string> names;  ///< Empty without a header.
  std::uint64_t digest = 0;        ///< Of the numbers alone, so the same in every format.
};

using RowSink = std::function<void(std::span<const double> row)>;

/// Passes on each row, and holds only a few at a time. There is at least one, of two or more finite numbers.
/// Otherwise it throws InputError, which names the file and the place.
TableSummary read_table(const std::string& path, const RowSink& sink);

/// Reads the file only if it has changed since the last call.
TableSummary summary_of(const std::string& path);

/// For Parameter::digest.
std::uint64_t digest_of(const std::string& path);

}  // namespace etasweep::data
