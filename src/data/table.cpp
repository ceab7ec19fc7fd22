#include "data/table.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "core/bytes.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/formats.hpp"

namespace etasweep::data {
namespace {

using namespace std::string_view_literals;

// Files that people take for tables, by their first bytes.
void refuse_other_formats(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> known[] = {
      {"PK\3\4", "is a zip archive, such as .xlsx or .npz; save the table as CSV or .npy"},
      {"\xD0\xCF\x11\xE0", "is an Excel workbook; save the table as CSV"},
      {"\x1F\x8B", "is compressed with gzip; unpack it"},
      {"PAR1", "is a Parquet file; save the table as CSV or .npy"},
      {"\xFF\xFE", "is UTF-16 text; save it as UTF-8"},
      {"\xFE\xFF", "is UTF-16 text; save it as UTF-8"}};
  for (const auto& [mark, message] : known) {
    if (start.starts_with(mark)) throw InputError(std::string(message));
  }
  if (start.find('\0') != std::string_view::npos)
    throw InputError("is neither UTF-8 text, .npy nor HDF5; save the table as one of them");
}

std::vector<std::string> read_any_format(const std::string& path, const RowSink& sink) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    throw InputError(S_ISDIR(status.st_mode) ? "is a folder; name a file" : "is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot be read: {}", std::strerror(errno)));
  std::array<char, 256> bytes{};
  const std::string_view start(bytes.data(), file.rdbuf()->sgetn(bytes.data(), bytes.size()));
  file.seekg(0);
  if (start.starts_with("\x93NUMPY"sv)) {
    read_npy_table(file, sink);
  } else if (start.starts_with("\x89HDF"sv)) {
    read_hdf5_table(path, sink);
  } else {
    refuse_other_formats(start);
    return read_text_table(file, sink);
  }
  return {};
}

void add_row(std::span<const double> row, TableSummary& table, std::vector<double>& hashed) {
  table.columns = row.size();
  ++table.rows;
  hashed.resize(row.size() + 1);
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (!std::isfinite(row[j])) {
      throw InputError(fmt::format("row {}, column {} is {}; fill in a finite number, or remove the row",
                                   table.rows, j + 1, format_number(row[j])));
    }
    hashed[j] = row[j] + 0.0;  // -0 + 0 is +0.
  }
  std::memcpy(&hashed.back(), &table.digest, sizeof(double));
  table.digest = hash64({reinterpret_cast<const char*>(hashed.data()), hashed.size() * sizeof(double)});
}

}  // namespace

void require_room_for(double rows, double columns) {
  double limit =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  if (rlimit space{}; ::getrlimit(RLIMIT_AS, &space) == 0)
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  const double bytes = rows * columns * sizeof(double);
  if (bytes <= limit) return;
  throw InputError(
      fmt::format("its {:.0f} rows of {:.0f} numbers need {} of memory, but the limit here is {}; take "
                  "fewer rows, or a larger machine",
                  rows, columns, format_bytes(bytes), format_bytes(limit)));
}

TableSummary read_table(const std::string& path, const RowSink& sink) {
  TableSummary table;
  std::vector<double> hashed;
  try {
    table.names = read_any_format(path, [&](std::span<const double> row) {
      if (row.size() < 2) throw InputError("has only one column, but needs inputs and a label");
      add_row(row, table, hashed);
      sink(row);
    });
    if (table.rows == 0) throw InputError("has no rows of numbers");
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(path)) throw;
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
  return table;
}

TableSummary summary_of(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, std::pair<std::string, TableSummary>> known;
  struct stat status {};
  ::stat(path.c_str(), &status);  // If it fails, so does the reading, with the reason.
  const std::string stamp = to_bytes(status.st_ino) + to_bytes(status.st_size) + to_bytes(status.st_ctim);
  const std::lock_guard lock(mutex);
  auto& entry = known[path];
  if (entry.first != stamp) entry = {stamp, read_table(path, [](std::span<const double>) {})};
  return entry.second;
}

std::uint64_t digest_of(const std::string& path) { return summary_of(path).digest; }

}  // namespace etasweep::data
