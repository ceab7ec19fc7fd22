// YAML as a plain tree that remembers where everything stood. Scalars stay text, because yaml-cpp's own
// conversions read 010 as 8 and refuse 1e4 as an integer.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "yaml/problems.hpp"

namespace etasweep::yaml {

/// Cheap to copy: children are shared, so an alias costs no more than a scalar.
struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  Place place;
  std::string text;  ///< Of a scalar, trimmed.
  std::string key;   ///< Of an entry of a map.
  Place key_place;
  std::shared_ptr<const std::vector<Node>> contents;

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  std::span<const Node> children() const;
  void set_children(std::vector<Node> children);

  /// The items of a list, or else the node itself: `keep: runs` is `keep: [runs]`.
  std::span<const Node> items() const { return is_list() ? children() : std::span(this, 1); }

  /// The entry of a map with exactly this key, or null.
  const Node* find(std::string_view name) const;

  /// Adds an entry to a map, in place of any with the same key.
  void put(const Node& entry);

  /// For messages: a scalar's text, or "a list", "a map" or "empty".
  std::string shown() const;
};

struct Document {
  Node root;
  std::set<std::string> anchor_keys;  ///< The top-level keys that hold an anchor which an alias uses.
};

/// Reads one YAML or JSON document in any common encoding, with aliases and merge keys resolved. Empty if
/// the problems leave no tree. Places have no line unless `with_lines`. `source` must outlive the tree.
std::optional<Document> parse_document(std::string_view bytes, std::string_view source, bool with_lines,
                                       Problems& problems);

/// A valid job as YAML that parse_document reads back the same.
std::string to_yaml(const Node& root);

}  // namespace etasweep::yaml
