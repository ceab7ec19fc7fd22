// Delimited text, as spreadsheets and scripts save it.
#include <fmt/core.h>

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/formats.hpp"
#include "data/text_layout.hpp"

namespace etasweep::data {
namespace {

std::string quoted_cell(std::string_view cell) {
  constexpr std::size_t longest = 40;
  std::string shown(cell.substr(0, longest));
  for (char& letter : shown) {
    if (static_cast<unsigned char>(letter) - 32U > 94) letter = '?';  // Its encoding is not known.
  }
  return fmt::format("'{}{}'", shown, cell.size() > longest ? "..." : "");
}

// Whether a comma in this number could set off thousands.
bool may_group_thousands(std::string_view cell, std::size_t comma) {
  const std::size_t first_digit = cell.find_first_of("0123456789");
  return cell.size() == comma + 4 && first_digit < comma && comma - first_digit <= 3 &&
         cell[first_digit] != '0';
}

class RowParser {
 public:
  RowParser(const TextLayout& layout, const RowSink& sink)
      : layout_(layout), sink_(sink), skipped_(layout.has_index ? 1 : 0), row_(layout.cells - skipped_) {}

  void parse(const Line& line) {
    if (is_comment(line)) return;
    line_ = line.number;
    ++rows_;
    split_cells(line.text, layout_.delimiter, cells_);
    const bool ends_in_delimiter = line.text.back() == layout_.delimiter;
    if (cells_.size() > layout_.cells || (cells_.size() < layout_.cells && !ends_in_delimiter)) {
      throw InputError(
          fmt::format("row {} (line {}) has {}, but the table has {} columns; make all rows alike", rows_,
                      line_, counted(cells_.size(), "cell"), layout_.cells));
    }
    cells_.resize(layout_.cells);
    if (layout_.has_index) check_index();
    for (std::size_t j = skipped_; j < cells_.size(); ++j) row_[j - skipped_] = value_of(j);
    if ((rows_ & (rows_ - 1)) == 0) check_size();
    sink_(row_);
  }

  void finish() const {
    check_size();
    if (first_comma_.empty()) return;
    if (!first_point_.empty()) {
      throw InputError(
          fmt::format("{}, but {}; write all numbers with one decimal mark and no marks for thousands",
                      first_comma_, first_point_));
    }
    if (!comma_is_decimal_)
      throw InputError(first_comma_ +
                       ", whose comma may mark decimals or thousands; save numbers with decimal points");
  }

 private:
  void check_size() const { require_room_for(static_cast<double>(rows_), static_cast<double>(row_.size())); }

  std::string place(std::size_t column) const {
    const bool is_named = !layout_.names.empty() && column >= skipped_;
    return fmt::format("row {} (line {}), column {}{}", rows_, line_, column + 1,
                       is_named ? " (" + quoted_cell(layout_.names[column - skipped_]) + ")" : "");
  }
  std::string quotation(std::size_t column) const {
    return place(column) + " is " + quoted_cell(cells_[column]);
  }

  // A row of totals would otherwise pass for an example.
  void check_index() {
    const bool is_number = number_in(cells_[0]).has_value();
    if (rows_ == 1) index_is_number_ = is_number;
    if (index_is_number_ && !is_number)
      throw InputError(quotation(0) +
                       ", but the rows above it are numbered; remove the row if it is no example");
  }

  double value_of(std::size_t column) {
    const std::string_view cell = cells_[column];
    const std::optional<double> number = number_in(cell);
    if (!number || !std::isfinite(*number)) {
      if (cell.empty())
        throw InputError(place(column) + " is empty; fill in the missing number, or remove the row");
      throw InputError(quotation(column) +
                       (is_missing(cell)
                            ? "; fill in the missing number, or remove the row"
                            : ", which is not a finite number; write one, or remove the row or column"));
    }
    if (const std::size_t comma = cell.find(','); comma != std::string_view::npos) {
      if (first_comma_.empty()) first_comma_ = quotation(column);
      comma_is_decimal_ = comma_is_decimal_ || !may_group_thousands(cell, comma);
    } else if (first_point_.empty() && cell.find('.') != std::string_view::npos) {
      first_point_ = quotation(column);
    }
    return *number;
  }

  const TextLayout& layout_;
  const RowSink& sink_;
  std::size_t skipped_;
  std::vector<double> row_;
  Cells cells_;
  std::size_t rows_ = 0;
  std::size_t line_ = 0;
  bool index_is_number_ = false;
  std::string first_comma_;
  std::string first_point_;
  bool comma_is_decimal_ = false;
};

}  // namespace

std::vector<std::string> read_text_table(std::istream& file, const RowSink& sink) {
  constexpr std::size_t telling_lines = 64;
  LineReader reader(file);
  std::vector<Line> head;
  Line line;
  std::size_t comments = 0;
  while (head.size() < telling_lines + 2 * comments && reader.next(line)) {
    comments += is_comment(line) ? 1 : 0;
    head.push_back(line);
  }
  if (head.empty()) return {};
  const TextLayout layout = find_layout(head);
  RowParser parser(layout, sink);
  for (std::size_t i = layout.first_row; i < head.size(); ++i) parser.parse(head[i]);
  while (reader.next(line)) parser.parse(line);
  parser.finish();
  return layout.names;
}

}  // namespace etasweep::data
