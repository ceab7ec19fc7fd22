#include "job/declaring.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.hpp"
#include "job/keys.hpp"
#include "job/vars.hpp"

namespace etasweep::job {
namespace {

/// Relative to the job file. A --set or a pipe has no folder, and so means the current one.
std::string path_given_by(const Node& node) {
  namespace fs = std::filesystem;
  const bool has_folder = node.place.line > 0 && !node.place.source.starts_with("/dev/");
  const fs::path folder = has_folder ? fs::path(node.place.source).parent_path() : fs::path();
  const fs::path path = fs::absolute(folder / node.text);
  std::error_code unknown;
  const fs::path real_folder = fs::weakly_canonical(path.parent_path(), unknown);
  return unknown ? path : real_folder / path.filename();
}

template <class Edit>
Node with_children_edited(Node node, Edit edit) {
  if (node.children().empty()) return node;
  std::vector<Node> children(node.children().begin(), node.children().end());
  for (Node& child : children) child = edit(child);
  node.set_children(std::move(children));
  return node;
}

Node learn_items(Node node, Parameter& parameter, Problems& problems) {
  if (node.is_list()) {
    return with_children_edited(node,
                                [&](const Node& item) { return learn_items(item, parameter, problems); });
  }
  if (node.text.empty()) return node;
  if (parameter.type == ParameterType::file) node.text = path_given_by(node);
  try {
    parameter.learn(node.text);
  } catch (const InputError& error) {
    for (const std::string& line : split(error.what(), '\n')) problems.add(node.place, line);
  }
  return node;
}

Node learn_section(const Node& section, Declaration& declared, Problems& problems) {
  const Names names = parameter_names(declared);
  return with_children_edited(section, [&](const Node& entry) {
    const std::optional<std::string> name = match_name(entry.key, names);
    if (!name) return entry;
    Parameter& parameter = declared.parameters[find_parameter(declared.parameters, *name)];
    const bool learns = parameter.type == ParameterType::text || parameter.type == ParameterType::file;
    return learns ? learn_items(entry, parameter, problems) : entry;
  });
}

}  // namespace

const Model* find_model(const Node& root, const Models& models, Problems& problems) {
  const Node* node = root.find("model");
  const std::string choices = join(models.names(), ", ") + ", or the path of your own model";
  if (node == nullptr) {
    problems.add(root.place, "the key 'model' is missing; add 'model:' with one of " + choices);
    return nullptr;
  }
  if (const Model* model = models.find(node->text)) return model;
  std::error_code unknown;
  if (node->text.find_first_of("./") == std::string::npos &&
      (node->text.empty() || !std::filesystem::is_regular_file(path_given_by(*node), unknown))) {
    problems.add(node->place, fmt::format("model is {}, but must be one of {}{}", node->shown(), choices,
                                          node->is_list() ? "; for several, write a job for each"
                                                          : suggestion(node->text, models.names())));
    return nullptr;
  }
  try {
    return &models.load(path_given_by(*node));
  } catch (const InputError& error) {
    problems.add(node->place, error.what());
    return nullptr;
  }
}

Declaration declare_study(Node& root, const Model& model, Problems& problems) {
  Declaration declared = model.declaration();
  const auto learn = [&](const Node& section) { return learn_section(section, declared, problems); };
  root = with_children_edited(root, [&](Node entry) {
    if (entry.key == "model" && !declared.path.empty()) entry.text = declared.path;
    if (entry.key == "params") return learn(entry);
    return entry.key == "cases" ? with_children_edited(entry, learn) : entry;
  });
  for (Parameter& parameter : declared.parameters) {
    if (parameter.default_from.empty()) continue;
    const Parameter& source =
        declared.parameters[find_parameter(declared.parameters, parameter.default_from)];
    parameter.texts.insert(source.texts.begin(), source.texts.end());
  }
  declare_vars(root, declared, problems);
  return declared;
}

}  // namespace etasweep::job
