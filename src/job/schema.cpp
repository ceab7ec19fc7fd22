#include "job/schema.hpp"

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/text.hpp"
#include "job/job.hpp"
#include "job/keys.hpp"
#include "models/registry.hpp"

namespace etasweep {
namespace job {
namespace {

/// JSON text. A value stays on one line if it is short.
using Json = std::string;
using Members = std::vector<std::pair<std::string, Json>>;

Json enclose(char opening, const std::vector<Json>& parts, char closing) {
  constexpr std::size_t longest_line = 90;
  const std::string line = join(parts, ", ");
  if (line.size() <= longest_line) return opening + line + closing;
  Json text(1, opening);
  for (const std::string& inner : split(join(parts, ",\n"), '\n')) text.append("\n  ").append(inner);
  return text + '\n' + closing;
}

Json array_of(const std::vector<Json>& items) { return enclose('[', items, ']'); }

Json object_of(const Members& members) {
  std::vector<Json> parts;
  for (const auto& [key, value] : members) parts.push_back(fmt::format("{}: {}", json_text(key), value));
  return enclose('{', parts, '}');
}

Json words_of(const Names& words) {
  std::vector<Json> items;
  for (const std::string& word : words) items.push_back(json_text(word));
  return array_of(items);
}

Json reference(const std::string& name) { return fmt::format(R"({{"$ref": "#/definitions/{}"}})", name); }

Json described(const std::string& description, Members members) {
  members.insert(members.begin(), {"description", json_text(description)});
  return object_of(members);
}

Json closed_map(const Members& properties) {
  return object_of(
      {{"type", R"("object")"}, {"properties", object_of(properties)}, {"additionalProperties", "false"}});
}

Json one_or_list_of(const Json& item) {
  return array_of({item, object_of({{"type", R"("array")"}, {"items", item}})});
}

Json when(const std::string& key, const std::string& word, const Members& then) {
  const Json test = object_of({{key, object_of({{"const", json_text(word)}})}});
  return object_of(
      {{"if", object_of({{"properties", test}, {"required", words_of({key})}})}, {"then", object_of(then)}});
}

Json number_within(const Parameter& parameter) {
  const Bounds& bounds = parameter.bounds;
  // JSON has no infinity. Where a YAML reader supplies one, it is neither whole nor below any maximum.
  const bool whole = parameter.type == ParameterType::integer && !bounds.infinity_allowed;
  Members members = {{"type", whole ? R"("integer")" : R"("number")"}};
  if (std::isfinite(bounds.min)) {
    members.emplace_back(bounds.min_excluded ? "exclusiveMinimum" : "minimum", format_number(bounds.min));
  }
  if (std::isfinite(bounds.max) && !bounds.infinity_allowed) {
    members.emplace_back(bounds.max_excluded ? "exclusiveMaximum" : "maximum", format_number(bounds.max));
  }
  return object_of(members);
}

/// One item of an axis: a value or a range.
Json item_schema(const Parameter& parameter) {
  if (parameter.type == ParameterType::choice) return object_of({{"enum", words_of(parameter.choices)}});
  std::vector<Json> forms = {number_within(parameter), reference("number_text"), reference("range")};
  Names words;
  for (const Alias& alias : parameter.aliases) words.push_back(alias.name);
  if (parameter.bounds.infinity_allowed) words.insert(words.end(), {"inf", ".inf"});
  if (!words.empty()) forms.push_back(object_of({{"enum", words_of(words)}}));
  return object_of({{"anyOf", array_of(forms)}});
}

void define_parameters(const Declaration& model, Members& definitions) {
  for (const Parameter& parameter : model.parameters) {
    const std::string name = fmt::format("{}.{}", model.name, parameter.name);
    const Json item = reference(name + ".item");
    const Json list = object_of({{"type", R"("array")"}, {"minItems", "1"}, {"items", item}});
    definitions.emplace_back(
        name, described(fmt::format("{}: {}", parameter.description, describe_values(parameter)),
                        {{"anyOf", array_of({item, list})}}));
    definitions.emplace_back(name + ".item", item_schema(parameter));
  }
}

Json measure_rules(const Declaration& model, const Measure& measure) {
  Members params;
  Members network;
  Names axes;
  Names required;
  for (const Parameter& parameter : model.parameters) {
    if (!parameter.used_by(measure.name)) continue;
    params.emplace_back(parameter.name, reference(fmt::format("{}.{}", model.name, parameter.name)));
    if (!parameter.is_time) axes.push_back(parameter.name);
    if (parameter.required) required.push_back(parameter.name);
    if (parameter.network == NetworkShape::none) continue;
    network.emplace_back(parameter.name,
                         reference(parameter.network == NetworkShape::vector ? "vector" : "matrix"));
  }
  Members in_case = params;
  for (const std::string& key : case_keys()) in_case.emplace_back(key, reference(key));
  const auto listing = [](const Names& words) {
    return object_of({{"anyOf", one_or_list_of(object_of({{"enum", words_of(words)}}))}});
  };
  Members rules = {{"properties", object_of({{"params", closed_map(params)},
                                             {"cases", object_of({{"items", closed_map(in_case)}})},
                                             {"network", closed_map(network)},
                                             {"keep", listing(keep_words(measure))},
                                             {"paired", listing(axes)}})}};
  if (!required.empty()) {
    rules.emplace_back("if", R"({"required": ["cases"]})");
    rules.emplace_back(
        "else", fmt::format(R"({{"required": ["params"], "properties": {{"params": {{"required": {}}}}}}})",
                            words_of(required)));
  }
  return when("measure", measure.name, rules);
}

Members shared_definitions() {
  const Json number = reference("number");
  const Json range_end = R"({"type": ["number", "string"]})";
  const auto list_of = [](const Json& item) {
    return object_of({{"type", R"("array")"}, {"minItems", "1"}, {"items", item}});
  };
  const auto whole = [](const std::string& bounds) {
    return array_of({fmt::format(R"({{"type": "integer", {}}})", bounds), reference("number_text")});
  };
  return {
      {"number_text",
       described("a number in quotes, or such as 1e4, which YAML 1.1 takes for text",
                 {{"type", R"("string")"},
                  {"pattern", json_text(R"(^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$)")}})},
      {"number", object_of({{"anyOf", array_of({R"({"type": "number"})", reference("number_text")})}})},
      {"vector", described("a number for each unit", {{"allOf", array_of({list_of(number)})}})},
      {"matrix", described("a list of rows", {{"allOf", array_of({list_of(list_of(number))})}})},
      {"range",
       described("evenly spaced values, with both ends included",
                 {{"allOf", array_of({closed_map({{"from", range_end},
                                                  {"to", range_end},
                                                  {"count", object_of({{"anyOf", whole(R"("minimum": 1)")}})},
                                                  {"step", number},
                                                  {"spacing", R"({"enum": ["linear", "log"]})"}})})},
                  {"required", words_of({"from", "to"})},
                  {"oneOf", R"([{"required": ["count"]}, {"required": ["step"]}])"}})},
      {"runs", described("ensemble size per point; 0, the default, is theory alone",
                         {{"anyOf", whole(fmt::format(R"("minimum": 0, "maximum": {})", max_runs))}})},
      {"seed", described("seed of the random numbers; default 0", {{"anyOf", whole(R"("minimum": 0)")}})},
      {"engine", described("auto, the default, is reduced wherever that is exact",
                           {{"enum", words_of({"auto", "reduced", "direct"})}})},
  };
}

Members top_level_properties() {
  const std::pair<std::string, Json> is_map = {"type", R"("object")"};
  return {
      {"name", described("the study's group in the archive; default: the file's stem",
                         {{"type", R"(["string", "number"])"},
                          {"pattern", R"("^[^/]+$")"},
                          {"not", R"({"const": "provenance"})"}})},
      {"model", described("what learns", {{"enum", words_of(model_names())}})},
      {"measure", described("what is computed at each point", {{"type", R"("string")"}})},
      {"runs", reference("runs")},
      {"seed", reference("seed")},
      {"engine", reference("engine")},
      {"keep", described("what to store beside the means", {})},
      {"paired", described("parameters across which runs share their random numbers", {})},
      {"params",
       described("each parameter's value, list or range; the points are their combinations", {is_map})},
      {"cases", described("values that vary together: each case is params with its own keys put over it",
                          {{"type", R"("array")"}, {"minItems", "1"}})},
      {"network", described("whole vectors and matrices; a list here is a value and not an axis", {is_map})},
  };
}

}  // namespace
}  // namespace job

std::string job_schema() {
  using namespace job;
  Members definitions = shared_definitions();
  std::vector<Json> models;
  for (const Model* model : all_models()) {
    const Declaration& declared = model->declaration();
    define_parameters(declared, definitions);
    std::vector<Json> measures;
    for (const Measure& measure : declared.measures) measures.push_back(measure_rules(declared, measure));
    const Json measure = object_of({{"measure", object_of({{"enum", words_of(measure_names(declared))}})}});
    models.push_back(when("model", declared.name, {{"properties", measure}, {"allOf", array_of(measures)}}));
  }
  return object_of({{"$schema", json_text("http://json-schema.org/draft-07/schema#")},
                    {"title", json_text("etasweep job")},
                    {"type", R"("object")"},
                    {"required", words_of({"model", "measure"})},
                    {"properties", object_of(top_level_properties())},
                    {"patternProperties", R"json({"^(x-|\\$schema$)": {}})json"},
                    {"additionalProperties", "false"},
                    {"allOf", array_of(models)},
                    {"definitions", object_of(definitions)}}) +
         '\n';
}

}  // namespace etasweep
