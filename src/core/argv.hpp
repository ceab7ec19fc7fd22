// Words as the exec and spawn functions take them.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace etasweep {

/// Pointers into `words`, and a null.
inline std::vector<char*> as_argv(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace etasweep
