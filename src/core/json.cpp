#include "core/json.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"

namespace etasweep {

std::string json_text(std::string_view text) {
  std::string quoted(1, '"');
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    if (static_cast<unsigned char>(letter) < 0x20) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

std::string json_number(double value) {
  if (std::isnan(value)) return "null";
  return std::isinf(value) ? json_text(format_number(value)) : format_number(value);
}

}  // namespace etasweep
