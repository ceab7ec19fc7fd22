#include "yaml/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <bit>
#include <cerrno>
#include <cstdint>

#include "core/error.hpp"

namespace etasweep::yaml {
namespace {

constexpr const char* code_points = std::endian::native == std::endian::little ? "UTF-32LE" : "UTF-32BE";

/// Converts the front of `input`, up to its end or the first bytes that are no character, and removes it.
template <class To>
std::basic_string<To> convert(std::string_view& input, const char* from, const char* to) {
  const iconv_t converter = iconv_open(to, from);
  if (std::bit_cast<std::intptr_t>(converter) == -1) {
    throw IoError(fmt::format("this system's iconv cannot convert {} to {}", from, to));
  }
  std::basic_string<To> output;
  char* in = const_cast<char*>(input.data());
  std::size_t in_left = input.size();
  for (bool full = true; full;) {
    To buffer[1024];
    char* out = reinterpret_cast<char*>(buffer);
    std::size_t out_left = sizeof buffer;
    full = iconv(converter, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno == E2BIG;
    output.append(buffer, (sizeof buffer - out_left) / sizeof(To));
  }
  iconv_close(converter);
  input.remove_prefix(input.size() - in_left);
  return output;
}

struct Encoding {
  const char* name;
  std::size_t unit_bytes;
  char32_t replacement = 0xFFFD;  ///< Of a unit that is no character.
};

std::u32string decode(std::string_view bytes, const Encoding& encoding) {
  std::u32string codes = convert<char32_t>(bytes, encoding.name, code_points);
  while (bytes.size() >= encoding.unit_bytes) {
    bytes.remove_prefix(encoding.unit_bytes);
    codes += encoding.replacement + convert<char32_t>(bytes, encoding.name, code_points);
  }
  if (!bytes.empty()) codes += U'\0';  // Half a character: the file is cut short, or no text.
  return codes;
}

std::string to_utf8(const std::u32string& codes) {
  std::string_view bytes(reinterpret_cast<const char*>(codes.data()), codes.size() * sizeof(char32_t));
  return convert<char>(bytes, code_points, "UTF-8");
}

/// The mark, or the zero bytes of the first character, tell the encoding (YAML 1.2, section 5.2).
Encoding encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\0\0"sv)) return {"UTF-32BE", 4};
  if (bytes.size() >= 4 && bytes.substr(2, 2) == "\0\0"sv) return {"UTF-32LE", 4};
  if (bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0')) return {"UTF-16BE", 2};
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() >= 2 && bytes[1] == '\0')) return {"UTF-16LE", 2};
  return is_utf8(bytes) ? Encoding{"UTF-8", 1} : Encoding{"CP1252", 1, '?'};
}

}  // namespace

bool is_utf8(std::string_view text) {
  convert<char32_t>(text, "UTF-8", code_points);
  return text.empty();
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::u32string codes = decode(bytes, encoding_of(bytes));
  if (codes.ends_with(U'\x1A')) codes.pop_back();  // The end-of-file mark of DOS.
  std::u32string plain;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    char32_t code = codes[i];
    const bool invisible = code == 0xFEFF || code == 0x200B;
    if (invisible || (code == '\r' && i + 1 < codes.size() && codes[i + 1] == '\n')) continue;
    if (code == '\r') code = '\n';
    if (code == 0xA0 || code == 0x202F) code = ' ';
    if (code == 0x2212) code = '-';
    plain += code;
  }
  return to_utf8(plain);
}

std::string double_quoted(std::string_view text) {
  std::u32string quoted;
  for (const char32_t code : decode(text, {"UTF-8", 1})) {
    const bool is_control = code < 0x20 || (code >= 0x7F && code <= 0xA0);
    const bool is_typographic = (code >= 0x2000 && code <= 0x2212) || (code >= 0xFEFF && code <= 0xFFFF);
    if (is_control || is_typographic || code == '"' || code == '\\') {
      const std::string escape = fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
      quoted.append(escape.begin(), escape.end());
    } else {
      quoted += code;
    }
  }
  return '"' + to_utf8(quoted) + '"';
}

}  // namespace etasweep::yaml
