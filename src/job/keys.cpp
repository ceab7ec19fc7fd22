#include "job/keys.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace etasweep::job {

const Names& top_level_keys() {
  static const Names keys = {"name", "model",  "measure", "runs",  "seed",      "engine", "keep",  "paired",
                             "vars", "params", "network", "cases", "precision", "search", "refine"};
  return keys;
}

const Names& case_keys() {
  static const Names keys = {"runs", "engine", "network"};
  return keys;
}

Names measure_names(const Declaration& model) {
  Names names;
  for (const Measure& measure : model.measures) names.push_back(measure.name);
  return names;
}

Names parameter_names(const Declaration& model) {
  Names names;
  for (const Parameter& parameter : model.parameters) {
    if (!parameter.is_var || parameter.is_number()) names.push_back(parameter.name);
  }
  return names;
}

Names engine_words(const Declaration& model) {
  Names words = {"auto"};
  for (const NamedEngine& engine : model.engines) words.push_back(engine.name);
  return words;
}

Names keep_words(const Measure& measure) {
  Names words = {"runs"};
  for (const Quantity& quantity : measure.quantities) {
    if (!quantity.keep.empty() && !contains(words, quantity.keep)) words.push_back(quantity.keep);
  }
  return words;
}

const Declaration* model_declaring(const Models& models, std::string_view parameter) {
  for (const Model* model : models.built_in()) {
    const Declaration& declared = model->declaration();
    if (find_parameter(declared.parameters, parameter) < declared.parameters.size()) return &declared;
  }
  return nullptr;
}

std::optional<std::string> match_name(std::string_view word, const Names& names) {
  if (!contains(names, word) && to_lower(word) == "t") return std::nullopt;
  return yaml::match_any_case(word, names);
}

std::optional<std::string> read_word(const Node& node, std::string_view what, const Names& names,
                                     Problems& problems) {
  if (auto name = match_name(node.text, names)) return name;
  const std::string hint = node.is_list() ? "; for several, write a job or a case for each" : "";
  problems.add(node.place,
               fmt::format("{} is {}, but must be one of {}{}", what, node.shown(), join(names, ", "),
                           node.text.empty() ? hint : suggestion(node.text, names)));
  return std::nullopt;
}

Node with_canonical_keys(Node map, const Names& names, Problems& problems) {
  return yaml::respell_keys(std::move(map), names, problems, match_name);
}

bool report_split_number(const Node& entry, Problems& problems) {
  if (!entry.is_null() || !parse_number(entry.key)) return false;
  problems.add(entry.key_place,
               fmt::format("',{0}' looks like a decimal comma; write a point, as in 0.{0}, or put a list of "
                           "values in brackets",
                           excerpt(entry.key)));
  return true;
}

}  // namespace etasweep::job
