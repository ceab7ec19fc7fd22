#include "yaml/tags.hpp"

#include <fmt/core.h>

#include "yaml/keys.hpp"

namespace etasweep::yaml {
namespace {

const char* remedy_for_tag(std::string_view tag) {
  const auto has = [&](std::string_view part) { return tag.find(part) != std::string_view::npos; };
  if (has("numpy")) return "this is a NumPy value: dump float(x) or x.tolist() in its place";
  if (tag.starts_with("!!python/") && has("range")) return "dump list(range(...)) in its place";
  if (tag.starts_with("!!python/")) return "dump plain numbers, text, lists and dicts";
  if (has("space") || has("range")) return "write a range as {from: 1, to: 2, count: 11}";
  return "write the value out, or quote it if it is text";
}

}  // namespace

std::string tag_fault(std::string_view tag) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  static const Names harmless = {"",
                                 "?",
                                 "!",
                                 "!!str",
                                 "!!int",
                                 "!!float",
                                 "!!bool",
                                 "!!null",
                                 "!!seq",
                                 "!!map",
                                 "!!merge",
                                 "!!timestamp",
                                 "!!python/str",
                                 "!!python/unicode",
                                 "!!python/int",
                                 "!!python/long",
                                 "!!python/float",
                                 "!!python/bool",
                                 "!!python/none",
                                 "!!python/list",
                                 "!!python/tuple",
                                 "!!python/dict"};
  const std::string written =
      tag.starts_with(standard) ? "!!" + std::string(tag.substr(standard.size())) : std::string(tag);
  if (contains(harmless, written)) return {};
  return fmt::format("the tag {} is not supported, and the value means something else without it; {}",
                     excerpt(written), remedy_for_tag(written));
}

}  // namespace etasweep::yaml
