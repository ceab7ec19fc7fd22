// JSON as the commands print it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace etasweep {

/// Keeps its keys in the order in which they were added.
using Json = nlohmann::ordered_json;

/// On one line, with a space after each comma and colon.
std::string json_line(const Json& value);

/// In quotes, with escapes; for tables, which are written a row at a time.
std::string json_text(std::string_view text);

/// NaN is null, and infinity the text "inf" or "-inf".
std::string json_number(double value);

}  // namespace etasweep
