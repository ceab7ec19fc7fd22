#include "yaml/encoding.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <optional>

namespace etasweep::yaml {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

bool is_character(char32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int trailing = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text += static_cast<char>((0xFF80 >> trailing) | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

std::optional<std::u32string> from_utf8(std::string_view bytes) {
  constexpr char32_t least_of_length[] = {0, 0x80, 0x800, 0x10000};
  std::u32string codes;
  for (std::size_t i = 0; i < bytes.size();) {
    char32_t code = static_cast<unsigned char>(bytes[i++]);
    if ((code >= 0x80 && code < 0xC0) || code >= 0xF8) return std::nullopt;
    const int trailing = code < 0x80 ? 0 : (code < 0xE0 ? 1 : (code < 0xF0 ? 2 : 3));
    if (trailing > 0) code &= 0x3F >> trailing;
    for (int k = 0; k < trailing; ++k, ++i) {
      if (i == bytes.size() || (bytes[i] & 0xC0) != 0x80) return std::nullopt;
      code = (code << 6) | (bytes[i] & 0x3F);
    }
    if (code < least_of_length[trailing] || !is_character(code)) return std::nullopt;
    codes += code;
  }
  return codes;
}

/// UTF-16 (width 2) or UTF-32 (width 4).
std::u32string from_wide(std::string_view bytes, std::size_t width, bool big_endian) {
  std::u32string codes;
  for (std::size_t i = 0; i + width <= bytes.size(); i += width) {
    char32_t unit = 0;
    for (std::size_t k = 0; k < width; ++k) {
      unit = (unit << 8) | static_cast<unsigned char>(bytes[i + (big_endian ? k : width - 1 - k)]);
    }
    const bool ends_pair = (unit >> 10) == 0x37 && !codes.empty() && (codes.back() >> 10) == 0x36;
    if (ends_pair) {
      codes.back() = 0x10000 + ((codes.back() & 0x3FF) << 10) + (unit & 0x3FF);
    } else {
      codes += unit;
    }
  }
  if (bytes.size() % width != 0) codes += U'\0';  // Half a character: the file is cut short, or no text.
  return codes;
}

std::u32string from_windows_1252(std::string_view bytes) {
  constexpr std::u32string_view from_0x80 = U"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  std::u32string codes;
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    codes += byte >= 0x80 && byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
  }
  return codes;
}

/// Without a mark, the zero bytes of the first character tell the encoding (YAML 1.2, section 5.2).
std::u32string code_points(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\0\0"sv)) return from_wide(bytes, 4, true);
  if (bytes.size() >= 4 && bytes.substr(2, 2) == "\0\0"sv) return from_wide(bytes, 4, false);
  if (bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0')) return from_wide(bytes, 2, true);
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() >= 2 && bytes[1] == '\0')) {
    return from_wide(bytes, 2, false);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::optional<std::u32string> codes = from_utf8(bytes);
  return codes ? std::move(*codes) : from_windows_1252(bytes);
}

}  // namespace

bool is_utf8(std::string_view text) { return from_utf8(text).has_value(); }

std::string decode_text(std::string_view bytes) {
  std::u32string codes = code_points(bytes);
  if (codes.ends_with(U'\x1A')) codes.pop_back();  // The end-of-file mark of DOS.
  std::string text;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    char32_t code = codes[i];
    const bool invisible = code == 0xFEFF || code == 0x200B;
    if (invisible || (code == '\r' && i + 1 < codes.size() && codes[i + 1] == '\n')) continue;
    if (code == '\r') code = '\n';
    if (code == 0xA0 || code == 0x202F) code = ' ';
    if (code == 0x2212) code = '-';
    append_utf8(text, is_character(code) ? code : replacement_character);
  }
  return text;
}

std::string double_quoted(std::string_view text) {
  std::string quoted(1, '"');
  for (const char32_t code : from_utf8(text).value_or(U"")) {
    const bool is_control = code < 0x20 || (code >= 0x7F && code <= 0xA0);
    const bool is_typographic = (code >= 0x2000 && code <= 0x2212) || (code >= 0xFEFF && code <= 0xFFFF);
    if (is_control || is_typographic || code == '"' || code == '\\') {
      quoted += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
    } else {
      append_utf8(quoted, code);
    }
  }
  return quoted + '"';
}

}  // namespace etasweep::yaml
