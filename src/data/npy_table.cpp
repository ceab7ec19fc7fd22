// NumPy's format: a mark, a version, the length of a header, a Python dictionary, and the raw entries.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "core/error.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "data/formats.hpp"

namespace etasweep::data {
namespace {

using Decoder = double (*)(const char* bytes);

template <class Stored>
double decoded(const char* bytes) {
  Stored value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

double decoded_half(const char* bytes) {
  const auto bits = static_cast<unsigned>(decoded<std::uint16_t>(bytes));
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const unsigned fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? infinity : not_a_number;
  return bits >> 15 != 0 ? -size : size;
}

struct NpyHeader {
  Decoder decode = nullptr;
  std::size_t entry_bytes = 0;
  bool big_endian = false;
  bool by_columns = false;
  std::size_t rows = 0;
  std::size_t columns = 0;
};

std::string read_bytes(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(count)))
    throw InputError("ends too early, so it was cut short; save it again");
  return bytes;
}

// What follows the key, from after the first of `opening` up to `closing`.
std::string_view entry_of(std::string_view dictionary, std::string_view key, std::string_view opening,
                          char closing) {
  const std::size_t at = dictionary.find(key);
  const std::size_t begin =
      at == std::string_view::npos ? at : dictionary.find_first_of(opening, at + key.size());
  if (begin == std::string_view::npos) throw InputError("has a damaged header; save it again");
  return dictionary.substr(begin + 1, dictionary.find(closing, begin + 1) - begin - 1);
}

void read_type(std::string_view type, NpyHeader& header) {
  static const std::map<std::string_view, Decoder> decoders = {
      {"f8", decoded<double>},        {"f4", decoded<float>},         {"f2", decoded_half},
      {"i8", decoded<std::int64_t>},  {"i4", decoded<std::int32_t>},  {"i2", decoded<std::int16_t>},
      {"i1", decoded<std::int8_t>},   {"u8", decoded<std::uint64_t>}, {"u4", decoded<std::uint32_t>},
      {"u2", decoded<std::uint16_t>}, {"u1", decoded<std::uint8_t>},  {"b1", decoded<std::uint8_t>}};
  const auto found = type.empty() ? decoders.end() : decoders.find(type.substr(1));
  if (found == decoders.end())
    throw InputError(
        "holds objects, records, text or another type than real numbers; save array.astype(float)");
  header.decode = found->second;
  header.entry_bytes = static_cast<std::size_t>(type[2] - '0');
  header.big_endian = type[0] == '>';
}

NpyHeader read_header(std::istream& file) {
  const bool first_version = read_bytes(file, 8)[6] == 1;
  const double length = first_version ? decoded<std::uint16_t>(read_bytes(file, 2).data())
                                      : decoded<std::uint32_t>(read_bytes(file, 4).data());
  const std::string dictionary = read_bytes(file, static_cast<std::size_t>(std::min(length, 1e6)));
  NpyHeader header;
  read_type(entry_of(dictionary, "'descr'", "'[", '\''), header);
  header.by_columns = trim(entry_of(dictionary, "'fortran_order'", ":", ',')).starts_with("True");
  const std::string_view shape = entry_of(dictionary, "'shape'", "(", ')');
  const std::vector<std::string> sides = split(shape, ',');
  if (sides.size() != 2)
    throw InputError(
        fmt::format("has the shape ({}), but needs two dimensions: a row for each example", shape));
  const double rows = parse_number(sides[0]).value_or(-1), columns = parse_number(sides[1]).value_or(-1);
  if (!(rows >= 0 && columns >= 0)) throw InputError("has a damaged header; save it again");
  if (rows == 0 || columns == 0) return header;
  require_room_for(rows, columns);
  header.rows = static_cast<std::size_t>(rows);
  header.columns = static_cast<std::size_t>(columns);
  return header;
}

// Rows [first, first + count), in the file's own order.
std::string read_rows(std::istream& file, std::streamoff start, const NpyHeader& header, std::size_t first,
                      std::size_t count) {
  if (!header.by_columns) return read_bytes(file, count * header.columns * header.entry_bytes);
  std::string bytes;
  for (std::size_t j = 0; j < header.columns; ++j) {
    file.seekg(start + static_cast<std::streamoff>((j * header.rows + first) * header.entry_bytes));
    bytes += read_bytes(file, count * header.entry_bytes);
  }
  return bytes;
}

}  // namespace

void read_npy_table(std::istream& file, const RowSink& sink) {
  const NpyHeader header = read_header(file);
  const std::streamoff start = file.tellg();
  const std::size_t step = rows_per_read(header.columns);
  std::vector<double> row(header.columns);
  for (std::size_t first = 0; first < header.rows; first += step) {
    const std::size_t count = std::min(step, header.rows - first);
    std::string bytes = read_rows(file, start, header, first, count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < row.size(); ++j) {
        char* const entry =
            &bytes[(header.by_columns ? j * count + i : i * row.size() + j) * header.entry_bytes];
        if (header.big_endian) std::reverse(entry, entry + header.entry_bytes);
        row[j] = header.decode(entry);
      }
      sink(row);
    }
  }
}

}  // namespace etasweep::data
