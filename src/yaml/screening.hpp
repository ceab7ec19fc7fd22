// A first look at a job's text, before the YAML parser sees it.
#pragma once

#include <string>
#include <string_view>

namespace etasweep::yaml {

/// A fault after which reading cannot go on.
struct Unreadable {
  int line = 0;
  int column = 0;
  std::string message;
};

std::string too_deep(std::size_t depth);
std::string too_many_values(std::size_t values);

/// Throws Unreadable for what yaml-cpp would explain badly, such as binary data and indenting by tabs, or
/// only after queueing millions of tokens, as it does for all that stands within brackets.
void screen_text(std::string_view text);

}  // namespace etasweep::yaml
