// Text as editors save it, to plain UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace etasweep::yaml {

bool is_utf8(std::string_view text);

/// Decodes UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, and otherwise Windows-1252.
/// Every line then ends in a bare line feed, and typographic spaces and minus signs are plain ones.
std::string decode_text(std::string_view bytes);

/// UTF-8 text in double quotes, with escapes for whatever decode_text or a YAML reader would change.
std::string double_quoted(std::string_view text);

}  // namespace etasweep::yaml
