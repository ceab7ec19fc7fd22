#include "job/settings.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "job/declaring.hpp"
#include "job/keys.hpp"

namespace etasweep::job {
namespace {

std::string text_under(const Node& root, std::string_view key) {
  const Node* node = root.find(key);
  return node != nullptr ? to_lower(node->text) : "";
}

/// The job's parameter of that name, or null.
const Parameter* parameter_named(const Node& root, const Models& models, std::string_view key) {
  Problems told_later;
  const Model* model = find_model(root, models, told_later);
  if (model == nullptr) return nullptr;
  const Declaration& declared = model->declaration();
  const std::optional<std::string> name = match_name(key, parameter_names(declared));
  return name ? &declared.parameters[find_parameter(declared.parameters, *name)] : nullptr;
}

Node without_key(Node map, const std::string& name) {
  if (!map.is_map()) return map;
  std::vector<Node> entries(map.children().begin(), map.children().end());
  std::erase_if(entries, [&](const Node& entry) { return match_name(entry.key, {name}).has_value(); });
  map.set_children(std::move(entries));
  return map;
}

/// A case with `runs: 0` is meant as theory alone, and may lack what runs need, so it keeps that.
void remove_from_cases(Node& root, const std::string& name) {
  const Node* found = root.find("cases");
  if (found == nullptr || !found->is_list()) return;
  std::vector<Node> cases(found->children().begin(), found->children().end());
  for (Node& one_case : cases) {
    const bool theory_alone = name == "runs" && parse_number(text_under(one_case, "runs")) == 0.0;
    if (!theory_alone) one_case = without_key(one_case, name);
    if (const Node* network = one_case.find("network")) one_case.put(without_key(*network, name));
  }
  Node edited = *found;
  edited.set_children(std::move(cases));
  root.put(edited);
}

void set_top_level(Node& root, const Node& entry) {
  if (contains(case_keys(), entry.key)) remove_from_cases(root, entry.key);
  if (entry.is_null()) {
    root = without_key(root, entry.key);
  } else {
    root.put(entry);
  }
}

bool is_adaptive_key(const std::string& key) { return contains({"precision", "search", "refine"}, key); }

/// Into the jobs that have such a map, or else into all.
void set_within(std::vector<Node>& roots, const std::string& key, const Node& entry) {
  const auto has_map = [&](const Node& root) {
    return root.find(key) != nullptr && root.find(key)->is_map();
  };
  const bool some_have_it = std::ranges::any_of(roots, has_map);
  for (Node& root : roots) {
    if (some_have_it && !has_map(root)) continue;
    Node map =
        some_have_it
            ? without_key(*root.find(key), entry.key)
            : Node{.kind = Node::Kind::map, .place = entry.place, .key = key, .key_place = entry.place};
    if (!entry.is_null()) map.put(entry);
    root.put(map);
  }
}

bool has_var(const Node& root, const std::string& name) {
  const Node* vars = root.find("vars");
  return vars != nullptr && vars->find(name) != nullptr;
}

void set_parameter(Node& root, const Models& models, std::string section, Node entry) {
  const bool is_var = has_var(root, entry.key);
  if (is_var) section = "vars";
  const Parameter* parameter = section == "vars" ? nullptr : parameter_named(root, models, entry.key);
  if (parameter != nullptr) entry.key = parameter->name;
  remove_from_cases(root, entry.key);
  for (const char* key : {"vars", "params", "network"}) {
    const Node* map = root.find(key);
    if (map != nullptr && (map->key == "vars") == (section == "vars")) root.put(without_key(*map, entry.key));
  }
  if (entry.is_null() && (parameter != nullptr || is_var)) return;

  const Node* given = root.find(section);
  Node map =
      given != nullptr && !given->is_null()
          ? *given
          : Node{.kind = Node::Kind::map, .place = entry.place, .key = section, .key_place = entry.place};
  if (!map.is_map()) return;  // The reader reports it.
  map.put(entry);
  root.put(map);
}

}  // namespace

Settings::Settings(const std::vector<std::string>& texts, Problems& problems) {
  labels_.reserve(texts.size());  // Places point into the labels, which therefore must not move.
  for (const std::string& text : texts) {
    const Place place{labels_.emplace_back("--set " + excerpt(text))};
    const std::size_t equals = std::min(text.find('='), text.size());
    std::string key(trim(text.substr(0, equals)));
    const std::string value(trim(text.substr(std::min(equals + 1, text.size()))));
    if (key.empty() || value.empty()) {
      problems.add(place, "write KEY=VALUE, such as runs=16 or 'N=[50, 200]'; KEY=null removes a key");
      continue;
    }
    const std::optional<Document> document = parse_document(value, place.source, false, problems);
    if (!document) continue;
    if (document->root.is_null() && to_lower(value) != "null" && value != "~") {
      problems.add(place, "as YAML this value is empty; put it in quotes");
      continue;
    }

    Setting setting{.section = "params", .entry = document->root};
    if (const auto top_level = match_name(key, top_level_keys())) {
      setting.section.clear();
      key = *top_level;
    } else if (is_adaptive_key(key.substr(0, key.find('.'))) || key.starts_with("vars.") ||
               key.starts_with("params.") || key.starts_with("network.")) {
      setting.section = key.substr(0, key.find('.'));
      key.erase(0, setting.section.size() + 1);
    }
    setting.entry.key = key;
    setting.entry.key_place = place;
    settings_.push_back(std::move(setting));
  }
}

void Settings::apply(std::vector<Node>& roots, const Models& models) const {
  // Top-level keys come first, since `model` and `measure` decide which parameters a job uses.
  for (const Setting& setting : settings_) {
    if (!setting.section.empty()) continue;
    for (Node& root : roots) set_top_level(root, setting.entry);
  }
  for (const Setting& setting : settings_) {
    if (is_adaptive_key(setting.section)) set_within(roots, setting.section, setting.entry);
    if (setting.section.empty() || is_adaptive_key(setting.section)) continue;
    const auto uses = [&](const Node& root) {
      const Parameter* parameter = parameter_named(root, models, setting.entry.key);
      return has_var(root, setting.entry.key) ||
             (parameter != nullptr &&
              (setting.entry.is_null() || parameter->used_by(text_under(root, "measure"))));
    };
    const bool some_use_it = std::any_of(roots.begin(), roots.end(), uses);
    for (Node& root : roots) {
      if (!some_use_it || uses(root)) set_parameter(root, models, setting.section, setting.entry);
    }
  }
}

}  // namespace etasweep::job
