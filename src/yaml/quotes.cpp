#include "yaml/quotes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace etasweep::yaml {
namespace {

std::string_view from_first_of(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_of(letters), text.size()));
}

std::string_view after_anchor_and_tag(std::string_view source) {
  while (source.starts_with('&') || source.starts_with('!')) {
    source = from_first_of(source, " \n");
    source.remove_prefix(std::min(source.find_first_not_of(" \n"), source.size()));
  }
  return source;
}

bool begins_with_key(std::string_view line, int most_indent) {
  const std::size_t indent = line.find_first_not_of(' ');
  if (most_indent < 0 || indent > static_cast<std::size_t>(most_indent)) return false;
  line.remove_prefix(indent + (line.substr(indent).starts_with("- ") ? 2 : 0));
  const std::string_view rest = from_first_of(line, " \n");
  return line.substr(0, line.size() - rest.size()).ends_with(':');
}

/// The number in a leading \uXXXX, or 0.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) std::from_chars(&text[2], &text[5] + 1, unit, 16);
  return unit;
}

}  // namespace

bool lacks_closing_quote(std::string_view source, int key_indent) {
  source = after_anchor_and_tag(source);
  if (!source.starts_with('"') && !source.starts_with('\'')) return false;
  const char quote = source.front();
  for (std::size_t i = 1; i < source.size(); ++i) {
    const std::string_view rest = source.substr(i);
    if (rest.starts_with(quote == '"' ? "\\" : "''")) {
      ++i;
    } else if (rest.front() == quote) {
      return false;
    } else if (rest.front() == '\n' && begins_with_key(rest.substr(1), key_indent)) {
      return true;
    }
  }
  return true;
}

std::string join_surrogate_pairs(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    const unsigned high = escaped_unit(text);
    const unsigned low = high >> 10 == 0x36 ? escaped_unit(text.substr(6)) : 0;
    if (low >> 10 == 0x37) {
      joined += fmt::format("\\U{:08x}", 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF));
      text.remove_prefix(12);
      continue;
    }
    const std::string_view next = text.substr(0, text.starts_with("\\\\") ? 2 : 1);
    joined += next;
    text.remove_prefix(next.size());
  }
  return joined;
}

}  // namespace etasweep::yaml
