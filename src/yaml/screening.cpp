#include "yaml/screening.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "yaml/limits.hpp"
#include "yaml/problems.hpp"

namespace etasweep::yaml {
namespace {

/// `code` is the line without its comment.
void screen_line(std::string_view whole, std::string_view code, int line, bool within_brackets) {
  const auto is_binary = [](unsigned char byte) { return byte < ' ' && byte != '\t'; };
  if (std::any_of(whole.begin(), whole.end(), is_binary)) {
    throw Unreadable{line, 1, "this is binary data, not text; a job is a YAML or JSON file"};
  }
  const std::size_t indent = code.find_first_not_of(" \t");
  if (indent == std::string_view::npos) return;
  const auto refuse_at = [&](std::size_t index, const char* message) {
    throw Unreadable{line, static_cast<int>(index) + 1, message};
  };
  if (const std::size_t tab = code.find('\t'); tab < indent && !within_brackets) {
    refuse_at(tab, "this line is indented with a tab, which YAML forbids; replace tabs with spaces");
  }
  code.remove_prefix(indent);
  if (code.starts_with("```")) refuse_at(indent, "this is a Markdown fence; remove the lines with ```");
  if (code.starts_with("//") || code.starts_with("/*")) refuse_at(indent, "a comment in a job begins with #");
}

}  // namespace

std::string too_deep(std::size_t depth) {
  return fmt::format("lists and maps are nested {} deep, but the limit is {}", depth, max_nesting);
}

std::string too_many_values(std::size_t values) {
  return fmt::format(
      "by here the file has {} keys and values, with its aliases expanded, but the limit is {}; write long "
      "lists as ranges",
      format_count(values), format_count(max_values));
}

void screen_text(std::string_view text) {
  constexpr std::size_t most_open_brackets = 1000;  // Those within quotes count too, hence the wide margin.
  std::size_t depth = 0;
  std::size_t values = 0;
  for (int line = 1; !text.empty(); ++line) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    const std::string_view code =
        whole.starts_with('#') ? "" : whole.substr(0, std::min(whole.find(" #"), whole.find("\t#")));
    screen_line(whole, code, line, depth > 0);
    std::size_t deepest = 0;
    for (const char letter : code) {
      if (letter == '[' || letter == '{') deepest = std::max(deepest, ++depth);
      if ((letter == ']' || letter == '}') && depth > 0) --depth;
      if (letter == ',' && depth > 0) ++values;
    }
    if (deepest > most_open_brackets) throw Unreadable{line, 1, too_deep(deepest)};
    if (values > max_values) throw Unreadable{line, 1, too_many_values(values)};
  }
}

}  // namespace etasweep::yaml
