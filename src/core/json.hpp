// Single values as JSON.
#pragma once

#include <string>
#include <string_view>

namespace etasweep {

/// In quotes, with escapes.
std::string json_text(std::string_view text);

/// NaN is null, and infinity the text "inf" or "-inf".
std::string json_number(double value);

}  // namespace etasweep
