#include "yaml/document.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "core/text.hpp"
#include "yaml/encoding.hpp"
#include "yaml/limits.hpp"
#include "yaml/quotes.hpp"
#include "yaml/screening.hpp"
#include "yaml/tags.hpp"

namespace etasweep::yaml {
namespace {

/// Builds the tree from the parser's events, which unlike YAML::Node show repeated keys and aliases.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::string_view source, bool with_lines, Problems& problems)
      : text_(text), source_(source), with_lines_(with_lines), problems_(problems) {
    document.root.place = {source};
  }

  Document document;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (!document.root.is_null()) second_document_ = mark;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    count(mark, 1);
    finish({.place = place_of(mark)}, anchor, 1, 0);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    count(mark, 1);
    check_quote(mark);
    check_tag(mark, tag);
    if (value.size() > max_value_bytes) {
      refuse(mark, fmt::format("this value is {} bytes long, but the limit is {}", format_count(value.size()),
                               format_count(max_value_bytes)));
    }
    finish({.kind = Node::Kind::scalar, .place = place_of(mark), .text = std::string(trim(value))}, anchor, 1,
           0);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark, "this alias stands inside the value that it refers to");
    const Anchored& target = found->second;
    if (const auto fault = tag_faults_.find(target.top_key); fault != tag_faults_.end() && !is_ignored())
      throw Unreadable(fault->second);
    count(mark, target.values);
    if (open_.size() + target.height > max_nesting) refuse(mark, too_deep(open_.size() + target.height));
    document.anchor_keys.insert(target.top_key);
    finish(target.node, YAML::NullAnchor, target.values, target.height);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    check_tag(mark, tag);
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    check_tag(mark, tag);
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Anchored {
    Node node;
    std::size_t values = 0;
    std::size_t height = 0;
    std::string top_key;
  };

  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t values = 1;
    std::size_t height = 1;
    std::vector<Node> children;
    std::optional<Node> key;  ///< Of a map, while its value is being read.
  };

  [[noreturn]] static void refuse(const YAML::Mark& mark, std::string message) {
    throw Unreadable{mark.line + 1, mark.column + 1, std::move(message)};
  }

  Place place_of(const YAML::Mark& mark) const {
    return {source_, with_lines_ ? mark.line + 1 : 0, mark.column + 1};
  }

  std::string top_key() const { return !open_.empty() && open_.front().key ? open_.front().key->text : ""; }
  bool is_ignored() const { return top_key().starts_with("x-"); }

  /// What stands under an ignored key may have any tag, unless an alias brings it out.
  void check_tag(const YAML::Mark& mark, const std::string& tag) {
    std::string fault = tag_fault(tag);
    if (fault.empty()) return;
    if (!is_ignored()) refuse(mark, std::move(fault));
    tag_faults_.try_emplace(top_key(), Unreadable{mark.line + 1, mark.column + 1, std::move(fault)});
  }

  void check_quote(const YAML::Mark& mark) const {
    int key_indent = -1;
    for (const Open& parent : open_) {
      if (parent.key) key_indent = parent.key->place.column - 1;
    }
    if (lacks_closing_quote(text_.substr(std::min<std::size_t>(mark.pos, text_.size())), key_indent))
      refuse(mark, "this quote is not closed, and would take in the lines below it; close it");
  }

  void count(const YAML::Mark& mark, std::size_t values) {
    values_ += values;
    if (values_ > max_values) refuse(mark, too_many_values(values_));
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    count(mark, 1);
    if (open_.size() == max_nesting) refuse(mark, too_deep(max_nesting + 1));
    open_.push_back({.node = {.kind = kind, .place = place_of(mark)}, .anchor = anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    done.node.set_children(done.node.is_map() ? resolve_keys(done.children) : std::move(done.children));
    finish(std::move(done.node), done.anchor, done.values, done.height);
  }

  void finish(Node node, YAML::anchor_t anchor, std::size_t values, std::size_t height) {
    if (second_document_ && !node.is_null()) {
      refuse(*second_document_,
             "a second document begins here, but a job file is one study; put each "
             "study in a file of its own, and run them together");
    }
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {node, values, height, top_key()};
    if (open_.empty()) {
      if (!node.is_null()) document.root = std::move(node);
      return;
    }
    Open& parent = open_.back();
    parent.values += values;
    parent.height = std::max(parent.height, height + 1);
    if (parent.node.is_map() && !parent.key) {
      parent.key = std::move(node);
      return;
    }
    const std::optional<Node> key = std::exchange(parent.key, std::nullopt);
    if (key && !key->is_scalar()) {
      problems_.add(key->place, fmt::format("a key must be a word, but this one is {}", key->shown()));
      return;
    }
    if (key) {
      node.key = key->text;
      node.key_place = key->place;
      if (node.is_null()) node.place = key->place;  // The parser marks it at whatever comes next.
    }
    parent.children.push_back(std::move(node));
  }

  /// Refuses repeated keys, and then adds what merge keys bring: the map's own entries win, then earlier
  /// merges.
  std::vector<Node> resolve_keys(const std::vector<Node>& entries) {
    std::vector<Node> resolved;
    std::map<std::string_view, int> line_of_key;
    for (const Node& entry : entries) {
      if (entry.key == "<<") continue;
      const auto [first, added] = line_of_key.emplace(entry.key, entry.key_place.line);
      const bool is_fraction = entry.is_null() && parse_number(entry.key);  // The 5 of {from: 0,5}.
      if (added || is_fraction) {
        resolved.push_back(entry);
        continue;
      }
      problems_.add(entry.key_place,
                    fmt::format("the key '{}' is repeated{}; give it once, with a list for several values",
                                excerpt(entry.key),
                                with_lines_ ? fmt::format(" (first on line {})", first->second) : ""));
    }
    for (const Node& entry : entries) {
      if (entry.key != "<<") continue;
      for (const Node& merged : entry.items()) {
        if (!merged.is_map()) {
          problems_.add(entry.key_place, "'<<' merges maps, as in <<: *name, but this is " + merged.shown());
          continue;
        }
        for (const Node& child : merged.children()) {
          if (line_of_key.emplace(child.key, 0).second) resolved.push_back(child);
        }
      }
    }
    return resolved;
  }

  std::string_view text_;
  std::string_view source_;
  bool with_lines_;
  Problems& problems_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  std::map<std::string, Unreadable> tag_faults_;  ///< The first under each ignored key.
  std::optional<YAML::Mark> second_document_;
  std::size_t values_ = 0;
};

std::string explain(const YAML::Exception& error) {
  const std::string& cause = error.msg;
  std::string remedy = "check the indentation, brackets and quotes here and just above";
  if (cause.find("sequence flow") != std::string::npos) remedy = "a '[' here or above lacks its ']'";
  if (cause.find("map flow") != std::string::npos) remedy = "a '{' here or above lacks its '}' or a comma";
  if (cause.find("anchor") != std::string::npos) remedy = "define &name before *name, or quote the text";
  if (cause.find("in scalar") != std::string::npos) remedy = "a quote here or above is not closed";
  if (cause.find("escape") != std::string::npos || cause.find("unicode") != std::string::npos) {
    remedy = "in double quotes a backslash begins an escape, so use single quotes, or close a quote above";
  }
  if (cause.find("map value") != std::string::npos) {
    remedy = "check the indentation, put a space after each key's colon, and quote text that has a colon";
  }
  return fmt::format("not valid YAML ({}); {}", excerpt(cause), remedy);
}

Document build_tree(const std::string& text, std::string_view source, bool with_lines, Problems& problems) {
  // Empty documents around the real one are harmless, but at a stray comma yaml-cpp gives them for ever.
  constexpr int most_documents = 16;
  TreeBuilder builder(text, source, with_lines, problems);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == most_documents) throw Unreadable{0, 0, "not valid YAML; look for a stray comma"};
    }
  } catch (const YAML::Exception& error) {
    // Only the parser knows whether a backslash stands in double quotes, so pairs wait for its complaint.
    const std::string joined = error.msg.starts_with("invalid unicode") ? join_surrogate_pairs(text) : text;
    if (joined != text) return build_tree(joined, source, with_lines, problems);
    throw Unreadable{error.mark.line + 1, error.mark.column + 1, explain(error)};
  }
  return std::move(builder.document);
}

void emit(YAML::Emitter& out, const Node& node, int depth) {
  if (node.is_null()) {
    out << YAML::Null;
  } else if (node.is_scalar()) {
    out << node.text;
  } else {
    const bool block = depth == 0 || (depth == 1 && (node.is_map() || node.key == "cases"));
    if (!block) out << YAML::Flow;
    out << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const Node& child : node.children()) {
      if (depth == 0 && child.key == "name") continue;
      if (node.is_map()) out << YAML::Key << child.key << YAML::Value;
      emit(out, child, depth + 1);
    }
    out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::span<const Node> Node::children() const {
  return contents ? std::span<const Node>(*contents) : std::span<const Node>();
}

void Node::set_children(std::vector<Node> children) {
  contents = std::make_shared<const std::vector<Node>>(std::move(children));
}

const Node* Node::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  for (const Node& child : children()) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

void Node::put(const Node& entry) {
  std::vector<Node> entries(children().begin(), children().end());
  const auto same_key = [&](const Node& other) { return other.key == entry.key; };
  if (const auto old = std::find_if(entries.begin(), entries.end(), same_key); old != entries.end()) {
    *old = entry;
  } else {
    entries.push_back(entry);
  }
  set_children(std::move(entries));
}

std::string Node::shown() const {
  if (is_list()) return "a list";
  if (is_map()) return "a map";
  return text.empty() ? "empty" : fmt::format("'{}'", excerpt(text));
}

std::optional<Document> parse_document(std::string_view bytes, std::string_view source, bool with_lines,
                                       Problems& problems) {
  std::string text = decode_text(bytes);
  try {
    screen_text(text);
    std::replace(text.begin(), text.end(), '\t', ' ');
    if (!text.ends_with('\n')) text += '\n';  // Or an open quote is reported at the end of the file.
    return build_tree(text, source, with_lines, problems);
  } catch (const Unreadable& fault) {
    problems.add({source, with_lines ? fault.line : 0, fault.column}, fault.message);
    return std::nullopt;
  }
}

// The name may hold any character, and yaml-cpp's emitter replaces some. The rest are plain words and
// numbers.
std::string to_yaml(const Node& root) {
  YAML::Emitter out;
  emit(out, root, 0);
  const Node* name = root.find("name");
  return (name != nullptr ? "name: " + double_quoted(name->text) + "\n" : "") + out.c_str() + "\n";
}

}  // namespace etasweep::yaml
