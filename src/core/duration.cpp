#include "core/duration.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace etasweep {
namespace {

// Adds up numbers that are each followed by one of `marks`, in that order; the last mark may be left out.
std::optional<double> sum_of_parts(std::string_view text, std::string_view marks,
                                   const std::vector<double>& units) {
  double seconds = 0;
  for (std::size_t next = 0; !text.empty(); ++next) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::optional<double> number = parse_number(text.substr(0, end));
    if (end < text.size()) next = marks.find(text[end], next);
    if (!number || next >= units.size()) return std::nullopt;
    seconds += *number * units[next];
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return seconds;
}

}  // namespace

std::optional<double> parse_seconds(const std::string& text) {
  if (text.empty() || text.ends_with(':') || text.ends_with('-')) return std::nullopt;
  if (text.find('-') != std::string::npos) return sum_of_parts(text, "-::", {86400, 3600, 60, 1});
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (colons == 1) return sum_of_parts(text, ":", {60, 1});
  if (colons > 1) return sum_of_parts(text, "::", {3600, 60, 1});
  if (const std::optional<double> seconds = parse_number(text))
    return std::isfinite(*seconds) ? seconds : std::nullopt;
  return sum_of_parts(to_lower(text), "dhms", {86400, 3600, 60, 1});
}

}  // namespace etasweep
