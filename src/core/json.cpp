#include "core/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace etasweep {

std::string json_line(const Json& value) {
  std::string line;
  for (const std::string& part : split(value.dump(0, ' ', false, Json::error_handler_t::replace), '\n'))
    line.append(line.ends_with(',') ? " " : "").append(part);
  return line;
}

std::string json_text(std::string_view text) { return json_line(text); }

std::string json_number(double value) {
  if (std::isnan(value)) return "null";
  return std::isinf(value) ? json_text(format_number(value)) : format_number(value);
}

}  // namespace etasweep
