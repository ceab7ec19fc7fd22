#include "yaml/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace etasweep::yaml {

bool contains(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::optional<std::string> match_any_case(std::string_view word, const Names& names) {
  if (contains(names, word)) return std::string(word);
  std::optional<std::string> match;
  for (const std::string& name : names) {
    if (to_lower(name) != to_lower(word)) continue;
    if (match) return std::nullopt;
    match = name;
  }
  return match;
}

Node respell_keys(Node map, const Names& names, Problems& problems, const Matcher& match) {
  if (!map.is_map()) return map;
  std::vector<Node> entries;
  std::map<std::string, std::string> spelling;
  for (Node entry : map.children()) {
    if (const std::optional<std::string> name = match(entry.key, names)) {
      const auto [first, added] = spelling.emplace(*name, entry.key);
      if (!added) {
        problems.add(entry.key_place,
                     fmt::format("'{}' stands beside '{}', and both mean {}; keep one of them", entry.key,
                                 first->second, *name));
        continue;
      }
      entry.key = *name;
    }
    entries.push_back(std::move(entry));
  }
  map.set_children(std::move(entries));
  return map;
}

std::string hint_or_list(std::string_view word, std::string_view plural, const Names& names) {
  if (word.find_first_of(":=") != std::string_view::npos)
    return "; write key: value, with a space after the colon";
  const std::string hint = suggestion(word, names);
  return hint.empty() ? fmt::format("; the {} are {}", plural, join(names, ", ")) : hint;
}

}  // namespace etasweep::yaml
