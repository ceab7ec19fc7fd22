#include "job/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "job/declaring.hpp"
#include "job/grid.hpp"
#include "job/keys.hpp"
#include "job/limits.hpp"
#include "yaml/encoding.hpp"

namespace etasweep::job {
namespace {

void report_unknown_keys(const Node& root, const Models& models, Problems& problems) {
  for (const Node& entry : root.children()) {
    if (contains(top_level_keys(), entry.key) || report_split_number(entry, problems)) continue;
    std::string hint = hint_or_list(entry.key, "keys", top_level_keys());
    if (model_declaring(models, entry.key) != nullptr)
      hint = "; it is a parameter, so indent it under 'params:'";
    if (to_lower(entry.key) == "parameters") hint = "; did you mean 'params'?";
    problems.add(entry.key_place, fmt::format("unknown key '{}'{}", excerpt(entry.key), hint));
  }
}

/// Why HDF5 or netCDF could not take the name for a group; empty if they can.
std::string name_fault(const std::string& name) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  if (name.empty()) return "must be a text that is not empty";
  if (name == "provenance") return "is reserved for the archive's history";
  if (name == "." || name == ".." || name.find('/') != std::string::npos) {
    return "names a group in the archive, so it cannot be '.' or '..', or hold a '/'";
  }
  if (!yaml::is_utf8(name) || std::any_of(name.begin(), name.end(), is_control)) {
    return "must be UTF-8 text without control characters";
  }
  if (name.size() > max_name_bytes) {
    return fmt::format("is {} bytes long, and the limit is {}", name.size(), max_name_bytes);
  }
  return {};
}

std::string read_name(const Node& node, Problems& problems) {
  const std::string fault = name_fault(node.text);
  if (fault.empty()) return node.text;
  problems.add(node.place, fmt::format("the study's name is {}, but it {}; choose another with 'name:'",
                                       node.shown(), fault));
  return {};
}

std::optional<std::string> read_measure(const Node& root, const Names& names, Problems& problems) {
  if (const Node* node = root.find("measure")) return read_word(*node, "measure", names, problems);
  if (names.size() == 1) return names.front();
  problems.add(root.place, "the key 'measure' is missing; add 'measure:' with one of " + join(names, ", "));
  return std::nullopt;
}

/// Digits are read exactly. Other forms, such as 1e3, pass through a double and so must be below 2^53.
std::uint64_t read_seed(const Node& node, Problems& problems) {
  std::uint64_t seed = 0;
  const char* end = node.text.data() + node.text.size();
  const auto read = std::from_chars(node.text.data(), end, seed);
  if (read.ec == std::errc() && read.ptr == end) return seed;
  const std::optional<double> value = parse_number(node.text);
  if (value && *value >= 0 && *value < 0x1p53 && *value == std::floor(*value)) {
    return static_cast<std::uint64_t>(*value);
  }
  problems.add(node.place, fmt::format("seed is {}, but must be one whole number from 0 to {}, in digits",
                                       node.shown(), std::numeric_limits<std::uint64_t>::max()));
  return 0;
}

/// The items of an optional list of words.
std::span<const Node> listed_under(const Node& root, std::string_view key) {
  const Node* node = root.find(key);
  return node == nullptr || node->is_null() ? std::span<const Node>() : node->items();
}

Names read_keep(const Node& root, const StudyHeader& header, Problems& problems) {
  const Declaration& model = header.declaration();
  std::set<std::string> kept;
  for (const Node& item : listed_under(root, "keep")) {
    for (const Measure& measure : model.measures) {
      if (measure.name != header.measure) continue;
      const std::string what = fmt::format("for measure {} of model {}, keep", measure.name, model.name);
      if (const auto word = read_word(item, what, keep_words(measure), problems)) kept.insert(*word);
    }
  }
  return {kept.begin(), kept.end()};
}

Names read_paired(const Node& root, const StudyHeader& header, Problems& problems) {
  Names axes;
  for (const Parameter& parameter : header.schema()) {
    if (parameter.used_by(header.measure) && !parameter.is_time) axes.push_back(parameter.name);
  }
  std::set<std::string> paired;
  for (const Node& item : listed_under(root, "paired")) {
    if (const Parameter* time = header.time_parameter(); time != nullptr && item.text == time->name) {
      problems.add(item.place, fmt::format("paired names {}, but one run records all times anyway; remove it",
                                           time->name));
    } else if (const auto name = read_word(item, "an entry of paired", axes, problems)) {
      paired.insert(*name);
    }
  }
  return {paired.begin(), paired.end()};
}

}  // namespace

Sampling read_sampling(const Node& map, Sampling inherited, const Declaration& model, Problems& problems) {
  static const Parameter runs{.name = "runs",
                              .description = "ensemble size per point",
                              .type = ParameterType::integer,
                              .bounds = {.min = 0, .max = max_runs}};
  if (const Node* node = map.find("runs")) {
    inherited.runs = static_cast<std::uint32_t>(read_value(*node, runs, problems).value_or(0));
  }
  if (const Node* node = map.find("engine")) {
    const std::optional<std::string> word = read_word(*node, "engine", engine_words(model), problems);
    inherited.engine.reset();
    if (word && word != "auto") inherited.engine = model.engine_named(*word);
  }
  return inherited;
}

StudyHeader read_header(Node& root, const Models& models, Problems& problems) {
  report_unknown_keys(root, models, problems);
  StudyHeader header;
  header.name = read_name(*root.find("name"), problems);
  if (const Node* seed = root.find("seed")) header.seed = read_seed(*seed, problems);

  header.model = find_model(root, models, problems);
  if (header.model == nullptr) return header;
  header.own_declaration = std::make_shared<const Declaration>(declare_study(root, *header.model, problems));

  const auto measure = read_measure(root, measure_names(header.declaration()), problems);
  if (!measure) return header;
  header.measure = *measure;
  header.keep = read_keep(root, header, problems);
  header.paired = read_paired(root, header, problems);
  return header;
}

}  // namespace etasweep::job
