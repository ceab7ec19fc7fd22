#include "core/parameter.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace etasweep {

bool Parameter::used_by(std::string_view measure) const {
  return measures.empty() || std::find(measures.begin(), measures.end(), measure) != measures.end();
}

std::optional<double> Parameter::parse(std::string_view text) const {
  const std::string word = to_lower(trim(text));
  if (type == ParameterType::choice) {
    const auto found = std::find(choices.begin(), choices.end(), word);
    if (found == choices.end()) return std::nullopt;
    return static_cast<double>(found - choices.begin());
  }
  for (const Alias& alias : aliases) {
    if (alias.name == word) return alias.value;
  }
  return parse_number(word);
}

bool Parameter::accepts(double value) const {
  if (std::isnan(value)) return false;
  if (std::isinf(value)) return bounds.infinity_allowed && value > 0;
  if (type != ParameterType::real && value != std::floor(value)) return false;
  if (type == ParameterType::choice) return value >= 0 && value < static_cast<double>(choices.size());
  return (bounds.min_excluded ? value > bounds.min : value >= bounds.min) &&
         (bounds.max_excluded ? value < bounds.max : value <= bounds.max);
}

std::string Parameter::requirement() const {
  if (type == ParameterType::choice) return "one of " + join(choices, ", ");
  std::string text = type == ParameterType::integer ? "a whole number" : "a finite number";
  const bool has_min = std::isfinite(bounds.min);
  if (has_min) text += (bounds.min_excluded ? " above " : " of at least ") + format_number(bounds.min);
  if (std::isfinite(bounds.max)) {
    text += has_min ? " and" : (bounds.max_excluded ? "" : " of");
    text += (bounds.max_excluded ? " below " : " at most ") + format_number(bounds.max);
  }
  if (bounds.infinity_allowed) text += ", or .inf";
  for (const Alias& alias : aliases) text += ", or " + alias.name;
  return text;
}

std::string Parameter::format(double value) const {
  return type == ParameterType::choice ? choices.at(static_cast<std::size_t>(value)) : format_number(value);
}

}  // namespace etasweep
