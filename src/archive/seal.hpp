// A checksum over the parts of an archive for which HDF5 has none: its text. Damage there can go unseen, or
// crash the library. The seal lies past the end of HDF5's own data, so any program that changes the file
// through HDF5 removes it, and an edit is never taken for damage.
#pragma once

#include <string>
#include <vector>

#include "archive/hdf5.hpp"

namespace etasweep {

/// Appends the seal to a closed file. It covers HDF5's heaps of text, and the `references` into them.
void seal_file(const std::string& path, std::vector<h5::ByteRange> references);

/// Throws IoError if the file has a seal that does not hold.
void check_seal(const std::string& path);

}  // namespace etasweep
