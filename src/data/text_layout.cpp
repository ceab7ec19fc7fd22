#include "data/text_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::data {
namespace {

bool is_number_cell(std::string_view cell) { return number_in(cell).has_value(); }

std::size_t filled(const Cells& cells) {
  return cells.size() - std::ranges::count(cells, std::string_view());
}

// NumPy writes a header behind a comment's mark.
Cells cells_of(const Line& line, char delimiter) {
  Cells cells;
  split_cells(std::string_view(line.text).substr(line.text.starts_with("# ") ? 2 : 0), delimiter, cells);
  return cells;
}

// The first that splits at least half of the lines with numbers, since decimal commas go with the others.
char find_delimiter(std::span<const Line> lines) {
  const auto has_digit = [](const Line& line) {
    return line.text.find_first_of("0123456789") != std::string::npos;
  };
  const auto voters = std::ranges::count_if(lines, has_digit);
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    const auto votes = std::ranges::count_if(
        lines, [&](const Line& line) { return has_digit(line) && cells_of(line, delimiter).size() > 1; });
    if (votes > 0 && 2 * votes >= voters) return delimiter;
  }
  return ',';
}

// The commonest number of cells in a line with numbers, and the greatest of those that tie.
std::size_t usual_width(const std::vector<Cells>& rows) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const Cells& cells : rows) counts[cells.size()] += std::ranges::any_of(cells, is_number_cell) ? 1 : 0;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

// How many cells, from the first on, read 0, 1, 2 ..., as pandas names the columns of an array.
std::size_t counting_cells(std::span<const std::string_view> cells) {
  std::size_t count = 0;
  while (count < cells.size() && cells[count] == std::to_string(count)) ++count;
  return count;
}

bool is_header(const Cells& cells) {
  if (std::ranges::all_of(cells, is_missing)) return false;
  const std::span<const std::string_view> names = std::span(cells).subspan(cells[0].empty() ? 1 : 0);
  const std::size_t counted = counting_cells(names);
  const bool is_pandas =
      counted >= 2 && (cells[0].empty() || (counted < names.size() && !is_missing(names[counted])));
  return std::ranges::none_of(names.subspan(is_pandas ? counted : 0), is_number_cell);
}

// A line of numbers is never a title, however short: to pass over it would lose an example.
bool is_title(const Cells& cells, const Cells& next, std::size_t width) {
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_number_cell));
  if (numbers > 0) return cells.size() != width && 2 * numbers <= filled(cells) && !is_number_cell(cells[0]);
  return filled(cells) < 2 || (is_header(next) && (filled(cells) < filled(next) || cells.size() != width));
}

// Whether the first column goes up from 0 or 1, through enough rows to be no accident.
bool counts_rows(std::span<const Cells> rows) {
  constexpr std::size_t convincing_rows = 5;
  if (rows.size() < convincing_rows || rows[0].size() < 3) return false;
  const std::size_t start = rows[0][0] == "1" ? 1 : 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i][0] != std::to_string(start + i)) return false;
  }
  return true;
}

bool is_index(std::string_view heading, std::span<const Cells> rows) {
  constexpr std::string_view sure[] = {"",    "#",  "id",  "idx", "index",     "no",
                                       "no.", "nr", "nr.", "row", "unnamed: 0"};
  constexpr std::string_view likely_endings[] = {"id",  "index", "no",     "nr",     "number",
                                                 "obs", "row",   "sample", "example"};
  const std::string name = to_lower(heading);
  if (std::ranges::find(sure, name) != std::end(sure)) return true;
  return counts_rows(rows) &&
         std::ranges::any_of(likely_endings, [&](std::string_view end) { return name.ends_with(end); });
}

void refuse_unnamed_numbering(std::span<const Cells> rows, const Line& first) {
  if (rows[0].size() >= 3 && counting_cells(rows[0]) == rows[0].size()) {
    throw InputError(
        fmt::format("line {} counts 0, 1, 2 ..., which may be a header or an example; put a header with "
                    "names in its place, or above it",
                    first.number));
  }
  if (!counts_rows(rows)) return;
  throw InputError(
      "column 1 counts the rows, so it may be an index or an input; add a header that calls it "
      "'index', or gives it another name");
}

}  // namespace

bool is_comment(const Line& line) { return line.text.starts_with("# ") || line.text == "#"; }

TextLayout find_layout(std::span<const Line> lines) {
  TextLayout layout{.delimiter = find_delimiter(lines)};
  std::vector<Cells> rows;
  rows.reserve(lines.size());
  for (const Line& line : lines) {
    rows.push_back(cells_of(line, layout.delimiter));
    if (rows.back().empty()) rows.back().emplace_back();
  }
  const std::size_t width = usual_width(rows);
  std::size_t at = 0;
  for (; at + 1 < rows.size(); ++at) {
    const bool is_remark = is_comment(lines[at]) &&
                           (rows[at].size() != width || !is_header(rows[at]) || is_header(rows[at + 1]));
    if (!is_remark && !is_title(rows[at], rows[at + 1], width)) break;
  }
  const Cells& first = rows[at];
  if (!is_header(first)) {
    refuse_unnamed_numbering(std::span(rows).subspan(at), lines[at]);
    layout.first_row = at;
    layout.cells = std::max(first.size(), width);
    return layout;
  }
  // R names no column for the row labels, which it puts in quotes.
  const bool lacks_first_name =
      first.size() + 1 == width && at + 1 < rows.size() && lines[at + 1].text.starts_with("\"1\"");
  layout.first_row = at + 1;
  layout.has_index = lacks_first_name || is_index(first[0], std::span(rows).subspan(at + 1));
  layout.cells = first.size() + (lacks_first_name ? 1 : 0);
  layout.names.assign(first.begin() + (layout.has_index && !lacks_first_name ? 1 : 0), first.end());
  return layout;
}

}  // namespace etasweep::data
