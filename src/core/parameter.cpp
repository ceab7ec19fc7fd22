#include "core/parameter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

/// A whole number that a double holds exactly, and far above any choice's index.
double value_of_hash(std::uint64_t hash) { return 0x1p52 + static_cast<double>(hash >> 12); }

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

double Parameter::learn(const std::string& text) {
  if (const std::optional<double> known = type == ParameterType::text ? parse(text) : std::nullopt)
    return *known;
  const double value = value_of_hash(type == ParameterType::file ? digest(text) : hash64(text));
  texts[value] = text;
  return value;
}

bool Parameter::used_by(std::string_view measure) const {
  return measures.empty() || std::find(measures.begin(), measures.end(), measure) != measures.end();
}

std::optional<double> Parameter::parse(std::string_view text) const {
  const std::string word = to_lower(trim(text));
  if (!is_number()) {
    auto found = std::ranges::find(choices, text);
    // The one choice of a text is its default, and a user's text in another case is another text.
    if (found == choices.end() && (type == ParameterType::choice || choices.size() > 1))
      found = std::ranges::find(choices, word, to_lower);
    if (found != choices.end()) return static_cast<double>(found - choices.begin());
    if (const double value = value_of_hash(hash64(text)); texts.contains(value)) return value;
    for (const auto& [value, known] : texts) {
      if (known == text || format(value) == text) return value;
    }
    return std::nullopt;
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
  if (!is_number())
    return texts.contains(value) || (value >= 0 && value < static_cast<double>(choices.size()));
  return (bounds.min_excluded ? value > bounds.min : value >= bounds.min) &&
         (bounds.max_excluded ? value < bounds.max : value <= bounds.max);
}

std::string Parameter::requirement() const {
  if (type == ParameterType::choice) return "one of " + join(choices, ", ");
  if (type == ParameterType::file) return "the path of a file";
  if (type == ParameterType::text)
    return choices.size() > 1 ? "one of " + join(choices, ", ") + ", or a text" : "a text";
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
  if (is_number()) return format_number(value);
  if (std::isnan(value)) return {};
  if (value < static_cast<double>(choices.size())) return choices.at(static_cast<std::size_t>(value));
  if (type != ParameterType::file) return texts.at(value);
  // Two files of one name, or one file before and after a change, are told apart by their hashes.
  const std::string_view file = last_part(texts.at(value));
  const auto namesakes =
      std::ranges::count(texts, file, [](const auto& entry) { return last_part(entry.second); });
  return namesakes == 1
             ? std::string(file)
             : fmt::format("{}#{:08x}", file, static_cast<std::uint32_t>(std::fmod(value, 0x1p32)));
}

}  // namespace etasweep
