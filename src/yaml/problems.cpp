#include "yaml/problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/error.hpp"

namespace etasweep::yaml {

void Problems::add(const Place& place, const std::string& message) {
  constexpr std::size_t most_shown = 100;
  ++count_;
  if (entries_.size() == most_shown) {
    overflowed_ = true;
    return;
  }
  std::string text = place.line > 0
                         ? fmt::format("{}:{}:{}: {}", place.source, place.line, place.column, message)
                         : fmt::format("{}: {}", place.source, message);
  if (!seen_.insert(text).second) return;
  const std::size_t source = std::find(sources_.begin(), sources_.end(), place.source) - sources_.begin();
  if (source == sources_.size()) sources_.emplace_back(place.source);
  entries_.push_back({.source = source, .line = place.line, .text = std::move(text)});
}

void Problems::throw_if_any() const {
  if (entries_.empty()) return;
  std::vector<std::tuple<std::size_t, int, std::size_t>> order;
  order.reserve(entries_.size());
  for (const Entry& entry : entries_) order.emplace_back(entry.source, entry.line, order.size());
  std::sort(order.begin(), order.end());
  std::vector<std::string> lines;
  lines.reserve(order.size() + 1);
  for (const auto& [source, line, index] : order) lines.push_back(entries_[index].text);
  if (overflowed_) lines.emplace_back("there are more problems; mend these first");
  throw InputError(lines);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (shown.size() >= longest && !continues_character) return shown + "...";
    shown += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return shown;
}

std::string format_count(double count) {
  if (!(count < 1e15)) return fmt::format("{:.3g}", count);
  std::string digits = fmt::format("{:.0f}", count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

}  // namespace etasweep::yaml
