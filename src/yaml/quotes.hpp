// What yaml-cpp gets wrong about text in quotes.
#pragma once

#include <string>
#include <string_view>

namespace etasweep::yaml {

/// Whether `source`, which begins at a value, opens a quote that runs to the end of the file, or on into a
/// key that is indented by at most `key_indent`. yaml-cpp takes all of that for the value.
bool lacks_closing_quote(std::string_view source, int key_indent);

/// The text with JSON's escapes for one character, such as \ud835\udf02, written as YAML's \U0001d702.
std::string join_surrogate_pairs(std::string_view text);

}  // namespace etasweep::yaml
