// The readers behind read_table. They throw InputError without the file's name.
#pragma once

#include <istream>

#include "data/table.hpp"

namespace etasweep::data {

/// Returns the names in the header.
std::vector<std::string> read_text_table(std::istream& file, const RowSink& sink);

void read_npy_table(std::istream& file, const RowSink& sink);
void read_hdf5_table(const std::string& path, const RowSink& sink);

/// Refuses a table that this machine's memory could not hold.
void require_room_for(double rows, double columns);

/// How many rows of a binary file to read at a time.
inline std::size_t rows_per_read(std::size_t columns) { return 1 + (std::size_t{1} << 17) / (columns + 1); }

}  // namespace etasweep::data
