// The lines, cells and numbers of delimited text.
#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep::data {

struct Line {
  std::size_t number = 0;  ///< From 1, as an editor counts.
  std::string text;
};

/// Splits at LF, CRLF or CR, and passes over a byte-order mark and lines of nothing but delimiters.
class LineReader {
 public:
  explicit LineReader(std::istream& file) : file_(file) {}

  /// False at the end.
  bool next(Line& line);

 private:
  bool next_of_any_kind(std::string& text);

  std::istream& file_;
  std::string buffer_;
  std::size_t used_ = 0;
  std::size_t lines_ = 0;
};

using Cells = std::vector<std::string_view>;

/// Without their quotes and surrounding spaces, and without empty ones at the end. A delimiter of ' ' stands
/// for any run of spaces.
void split_cells(std::string_view text, char delimiter, Cells& cells);

/// A number with a decimal point or comma; NaN and infinities too.
std::optional<double> number_in(std::string_view cell);

/// Whether the cell is empty, or is a usual word for a missing value.
bool is_missing(std::string_view cell);

}  // namespace etasweep::data
