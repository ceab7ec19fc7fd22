#include "job/schema.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/json.hpp"
#include "job/job.hpp"
#include "job/keys.hpp"

namespace etasweep {
namespace job {
namespace {

Json reference(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }
Json of_type(const char* type) { return {{"type", type}}; }
Json any_of(const std::vector<Json>& forms) { return {{"anyOf", forms}}; }
Json one_of_words(const Names& words) { return {{"enum", words}}; }
Json requiring(const Names& keys) { return {{"required", keys}}; }
Json list_of(const Json& item) { return {{"type", "array"}, {"minItems", 1}, {"items", item}}; }

Json described(const std::string& description, const Json& rules = Json::object()) {
  Json all = {{"description", description}};
  all.update(rules);
  return all;
}

Json closed_map(const Json& properties) {
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Json when(const std::string& key, const std::string& word, const Json& then) {
  Json test = requiring({key});
  test["properties"][key]["const"] = word;
  return {{"if", test}, {"then", then}};
}

Json number_within(const Parameter& parameter) {
  const Bounds& bounds = parameter.bounds;
  // JSON has no infinity. Where a YAML reader supplies one, it is neither whole nor below any maximum.
  const bool whole = parameter.type == ParameterType::integer && !bounds.infinity_allowed;
  Json rules = of_type(whole ? "integer" : "number");
  if (std::isfinite(bounds.min)) rules[bounds.min_excluded ? "exclusiveMinimum" : "minimum"] = bounds.min;
  if (std::isfinite(bounds.max) && !bounds.infinity_allowed)
    rules[bounds.max_excluded ? "exclusiveMaximum" : "maximum"] = bounds.max;
  return rules;
}

/// One item of an axis: a value or a range.
Json item_schema(const Parameter& parameter) {
  if (parameter.type == ParameterType::choice) return one_of_words(parameter.choices);
  if (!parameter.is_number()) return {{"type", Names{"string", "number"}}, {"examples", parameter.choices}};
  std::vector<Json> forms = {number_within(parameter), reference("number_text"), reference("formula"),
                             reference("range")};
  Names words;
  for (const Alias& alias : parameter.aliases) words.push_back(alias.name);
  if (parameter.bounds.infinity_allowed) words.insert(words.end(), {"inf", ".inf"});
  if (!words.empty()) forms.push_back(one_of_words(words));
  return any_of(forms);
}

void define_parameters(const Declaration& model, Json& definitions) {
  for (const Parameter& parameter : model.parameters) {
    const std::string name = fmt::format("{}.{}", model.name, parameter.name);
    const Json item = reference(name + ".item");
    definitions[name] = described(fmt::format("{}: {}", parameter.description, describe_values(parameter)),
                                  any_of({item, list_of(item)}));
    definitions[name + ".item"] = item_schema(parameter);
  }
}

Json measure_rules(const Declaration& model, const Measure& measure) {
  Json params = Json::object();
  Json network = Json::object();
  Names axes;
  Names required;
  for (const Parameter& parameter : model.parameters) {
    if (!parameter.used_by(measure.name)) continue;
    params[parameter.name] = reference(fmt::format("{}.{}", model.name, parameter.name));
    if (!parameter.is_time) axes.push_back(parameter.name);
    if (parameter.required) required.push_back(parameter.name);
    if (parameter.network == NetworkShape::none) continue;
    network[parameter.name] = reference(parameter.network == NetworkShape::vector ? "vector" : "matrix");
  }
  Json in_case = params;
  for (const std::string& key : case_keys())
    in_case[key] = key == "network" ? closed_map(network) : reference(key);
  const auto listing = [](const Names& words) {
    return any_of({one_of_words(words), {{"type", "array"}, {"items", one_of_words(words)}}});
  };
  Json rules;
  rules["properties"] = {{"params", closed_map(params)},
                         {"network", closed_map(network)},
                         {"keep", listing(keep_words(measure))}};
  // Only the job knows its vars, which its cases and `paired` may name too.
  Json without_vars;
  without_vars["properties"] = {{"cases", {{"items", closed_map(in_case)}}}, {"paired", listing(axes)}};
  rules["anyOf"] = std::vector{requiring({"vars"}), requiring({"search"}), without_vars};
  if (!required.empty()) {
    rules["if"] = any_of({requiring({"cases"}), requiring({"search"})});
    rules["else"] = requiring({"params"});
    rules["else"]["properties"]["params"] = requiring(required);
  }
  return when("measure", measure.name, rules);
}

Json model_rules(const Declaration& model) {
  Json rules;
  rules["properties"] = {{"measure", one_of_words(measure_names(model))},
                         {"engine", one_of_words(engine_words(model))}};
  if (model.measures.size() > 1) rules.update(requiring({"measure"}));
  for (const Measure& measure : model.measures) rules["allOf"].push_back(measure_rules(model, measure));
  return when("model", model.name, rules);
}

Json shared_definitions() {
  const Json number = reference("number");
  const Json range_end = {{"type", Names{"number", "string"}}};
  const auto whole = [](Json bounds) {
    bounds["type"] = "integer";
    return any_of({bounds, reference("number_text")});
  };
  Json range = closed_map({{"from", range_end},
                           {"to", range_end},
                           {"count", whole({{"minimum", 1}})},
                           {"step", number},
                           {"spacing", one_of_words({"linear", "log"})}});
  range.update(requiring({"from", "to"}));
  range["oneOf"] = std::vector{requiring({"count"}), requiring({"step"})};
  return {
      {"number_text", described("a number in quotes, or such as 1e4, which YAML 1.1 takes for text",
                                {{"type", "string"},
                                 {"pattern", R"(^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$)"}})},
      {"formula", described("a formula in the vars and the other parameters",
                            {{"type", "string"}, {"pattern", R"([-+*/^()]|^[A-Za-z]\w*$)"}})},
      {"number", any_of({of_type("number"), reference("number_text"), reference("formula")})},
      {"vector", described("a number for each unit", list_of(number))},
      {"matrix", described("a list of rows", list_of(list_of(number)))},
      {"range", described("evenly spaced values, with both ends included", range)},
      {"runs", described("ensemble size per point; 0, the default, is theory alone",
                         whole({{"minimum", 0}, {"maximum", max_runs}}))},
      {"seed", described("seed of the random numbers; default 0", whole({{"minimum", 0}}))},
      {"engine", described("auto, the default, is the fastest engine that is exact", of_type("string"))},
  };
}

Json top_level_properties(const Models& models) {
  const Json is_map = of_type("object");
  const Json number = reference("number");
  const Json text = of_type("string");
  const Json tolerance = described("a number, or a percentage", {{"type", Names{"number", "string"}}});
  Json search = closed_map({{"over", text},
                            {"from", number},
                            {"to", number},
                            {"spacing", one_of_words({"linear", "log"})},
                            {"for", described("COLUMN = VALUE, min COLUMN or max COLUMN", text)},
                            {"tolerance", tolerance},
                            {"budget", described("the runs of one search", number)},
                            {"scan", described("the first, evenly spaced probes", number)}});
  search.update(requiring({"over", "from", "to", "for"}));
  Json refine = closed_map({{"over", any_of({text, list_of(text)})},
                            {"by", described("COLUMN = VALUE", text)},
                            {"levels", number}});
  refine.update(requiring({"over", "by"}));
  return {
      {"name", described("the study's group in the archive; default: the file's stem",
                         {{"type", Names{"string", "number"}},
                          {"pattern", "^[^/]+$"},
                          {"not", {{"const", "provenance"}}}})},
      {"model", described("what learns: a built-in model, or the path of your own",
                          any_of({one_of_words(models.names()), {{"type", "string"}, {"pattern", "[./]"}}}))},
      {"measure", described("what is computed at each point", of_type("string"))},
      {"runs", reference("runs")},
      {"seed", reference("seed")},
      {"engine", reference("engine")},
      {"keep", described("what to store beside the means")},
      {"paired", described("parameters across which runs share their random numbers")},
      {"vars", described("axes of your own, written like params, for formulas to use", is_map)},
      {"params",
       described("each parameter's value, list or range; the points are their combinations", is_map)},
      {"cases", described("values that vary together: each case is params with its own keys put over it",
                          {{"type", "array"}, {"minItems", 1}})},
      {"network", described("whole vectors and matrices; a list here is a value and not an axis", is_map)},
      {"precision", described("the standard error of each quantity, for which runs are doubled",
                              {{"type", "object"}, {"additionalProperties", tolerance}})},
      {"search", described("finds a crossing or an extremum along one parameter", search)},
      {"refine", described("halves the cells of the grid along a boundary", refine)},
  };
}

}  // namespace
}  // namespace job

std::string job_schema(const Models& models) {
  using namespace job;
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"title", "etasweep job"},
                 {"type", "object"},
                 {"required", Names{"model"}},
                 {"properties", top_level_properties(models)},
                 {"patternProperties", {{R"(^(x-|\$schema$))", Json::object()}}},
                 {"additionalProperties", false},
                 {"allOf", Json::array()},
                 {"definitions", shared_definitions()}};
  for (const Model* model : models.built_in()) {
    define_parameters(model->declaration(), schema["definitions"]);
    schema["allOf"].push_back(model_rules(model->declaration()));
  }
  return schema.dump(1) + '\n';
}

}  // namespace etasweep
