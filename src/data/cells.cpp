#include "data/cells.hpp"

#include <algorithm>
#include <charconv>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::data {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::string_view without_spaces(std::string_view cell) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (cell = trim(cell); cell.starts_with(no_break_space);) cell = trim(cell.substr(2));
  while (cell.ends_with(no_break_space)) cell = trim(cell.substr(0, cell.size() - 2));
  return cell;
}

// The quote that closes the one at `opening`. A doubled quote stands for itself.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != nowhere && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  return at;
}

}  // namespace

bool LineReader::next_of_any_kind(std::string& text) {
  constexpr std::size_t piece = 1 << 16;
  text.clear();
  for (;;) {
    const char* const begin = buffer_.data() + used_;
    const char* const end = std::find_if(begin, begin + (buffer_.size() - used_),
                                         [](char letter) { return letter == '\n' || letter == '\r'; });
    text.append(begin, end);
    used_ += static_cast<std::size_t>(end - begin);
    if (used_ < buffer_.size()) {
      if (buffer_[used_++] == '\n') return true;
      if (used_ == buffer_.size() && file_.peek() == '\n') file_.ignore();
      if (used_ < buffer_.size() && buffer_[used_] == '\n') ++used_;
      return true;
    }
    buffer_.resize(piece);
    file_.read(buffer_.data(), piece);
    if (file_.bad()) throw InputError("cannot be read to its end");
    buffer_.resize(static_cast<std::size_t>(file_.gcount()));
    used_ = 0;
    if (buffer_.empty()) return !text.empty();
  }
}

bool LineReader::next(Line& line) {
  while (next_of_any_kind(line.text)) {
    line.number = ++lines_;
    if (line.text.starts_with("\xEF\xBB\xBF")) line.text.erase(0, 3);
    if (line.text.find_first_not_of(" \t,;|\"\x1A") != nowhere) return true;
  }
  return false;
}

void split_cells(std::string_view text, char delimiter, Cells& cells) {
  cells.clear();
  for (std::size_t at = 0; (at = text.find_first_not_of(' ', at)) != nowhere;) {
    const std::size_t closing = text[at] == '"' ? closing_quote(text, at) : nowhere;
    const std::size_t end = std::min(text.find(delimiter, closing == nowhere ? at : closing), text.size());
    std::string_view cell = without_spaces(text.substr(at, end - at));
    if (closing != nowhere && cell.size() == closing + 1 - at)
      cell = without_spaces(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    at = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> number_in(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error == std::errc() && end == cell.data() + cell.size()) return value;
  std::string plain(cell);
  if (constexpr std::string_view minus_sign = "\xE2\x88\x92"; plain.starts_with(minus_sign))
    plain.replace(0, minus_sign.size(), "-");
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

bool is_missing(std::string_view cell) {
  constexpr std::string_view words[] = {"", "-", "?", "#n/a", "n/a", "na", "nan", "none", "null"};
  return std::ranges::find(words, to_lower(cell)) != std::end(words);
}

}  // namespace etasweep::data
