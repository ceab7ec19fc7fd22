// How a key or a word that a user wrote is matched to a known one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "yaml/document.hpp"

namespace etasweep::yaml {

using Names = std::vector<std::string>;

bool contains(const Names& names, std::string_view name);

/// The name that `word` is exactly, or else the only one that it is in another case.
std::optional<std::string> match_any_case(std::string_view word, const Names& names);

using Matcher = std::function<std::optional<std::string>(std::string_view word, const Names& names)>;

/// The map with its keys spelt as in `names`. Other keys stay; two spellings of one key are a problem.
Node respell_keys(Node map, const Names& names, Problems& problems, const Matcher& match = match_any_case);

/// "; did you mean 'x'?", or else "; the <plural> are a, b, c".
std::string hint_or_list(std::string_view word, std::string_view plural, const Names& names);

}  // namespace etasweep::yaml
