#include "models/declaration_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.hpp"
#include "core/point.hpp"
#include "core/text.hpp"
#include "formula/formula.hpp"

namespace etasweep {

NLOHMANN_JSON_SERIALIZE_ENUM(ParameterType, {{ParameterType::real, "real"},
                                             {ParameterType::integer, "integer"},
                                             {ParameterType::choice, "choice"},
                                             {ParameterType::text, "text"},
                                             {ParameterType::file, "file"}})
NLOHMANN_JSON_SERIALIZE_ENUM(NetworkShape, {{NetworkShape::none, "none"},
                                            {NetworkShape::vector, "vector"},
                                            {NetworkShape::matrix, "matrix"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Ensemble, {{Ensemble::mean, "mean"},
                                        {Ensemble::none, "none"},
                                        {Ensemble::fraction, "fraction"}})
NLOHMANN_JSON_SERIALIZE_ENUM(FiniteSize, {{FiniteSize::inverse_n, "inverse_n"},
                                          {FiniteSize::spectral_edge, "spectral_edge"},
                                          {FiniteSize::time_scale, "time_scale"},
                                          {FiniteSize::included, "included"},
                                          {FiniteSize::unknown, "unknown"}})

namespace {

using nlohmann::json;

// Each `list_fields` calls field(key, member), and so serves both directions.

void list_fields(Alias& it, auto field) {
  field("name", it.name);
  field("value", it.value);
}

void list_fields(Notation& it, auto field) {
  field("role", it.role);
  field("label", it.label);
  field("symbol", it.symbol);
}

void list_fields(Parameter& it, auto field) {
  field("name", it.name);
  field("description", it.description);
  field("type", it.type);
  field("min", it.bounds.min);
  field("max", it.bounds.max);
  field("min_excluded", it.bounds.min_excluded);
  field("max_excluded", it.bounds.max_excluded);
  field("infinity_allowed", it.bounds.infinity_allowed);
  field("choices", it.choices);
  field("aliases", it.aliases);
  field("default", it.default_value);
  field("default_from", it.default_from);
  field("required", it.required);
  field("measures", it.measures);
  field("is_time", it.is_time);
  field("readout_only", it.readout_only);
  field("network", it.network);
  list_fields(it.notation, field);
  field("added_later", it.added_later);
  field("is_var", it.is_var);
  field("texts", it.texts);
  field("tied_to", it.tied_to);
}

void list_fields(Quantity& it, auto field) {
  field("name", it.name);
  field("description", it.description);
  field("theory", it.theory);
  field("ensemble", it.ensemble);
  field("over_time", it.over_time);
  field("dimensions", it.dimensions);
  field("keep", it.keep);
  field("theory_name", it.theory_name);
  field("finite_size", it.finite_size);
  field("censored_by", it.censored_by);
  list_fields(it.notation, field);
}

void list_fields(Measure& it, auto field) {
  field("name", it.name);
  field("description", it.description);
  field("quantities", it.quantities);
}

void list_fields(Dimension& it, auto field) {
  field("name", it.name);
  field("size", it.size);
}

void list_fields(NamedEngine& it, auto field) {
  field("number", it.engine);
  field("name", it.name);
}

void list_fields(Declaration& it, auto field) {
  field("name", it.name);
  field("description", it.description);
  field("revision", it.revision);
  field("runs_since", it.runs_since);
  field("parameters", it.parameters);
  field("measures", it.measures);
  field("dimensions", it.dimensions);
  field("engines", it.engines);
  field("fingerprints", it.fingerprints);
  field("source", it.source);
}

struct AnyField {
  void operator()(const char* /*key*/, auto& /*member*/) const {}
};

template <class T>
concept HasFields = requires(T& value) {
  list_fields(value, AnyField());
};

template <class T>
constexpr bool is_list_of_structs = false;
template <HasFields T>
constexpr bool is_list_of_structs<std::vector<T>> = true;

/// A member that has its default is left out.
template <class T>
json written(T& value) {
  if constexpr (HasFields<T>) {
    static const json defaults = [] {
      T plain;
      json all = json::object();
      list_fields(plain, [&](const char* key, auto& member) { all[key] = written(member); });
      return all;
    }();
    json object = json::object();
    list_fields(value, [&](const char* key, auto& member) {
      if (json item = written(member); item != defaults[key]) object[key] = std::move(item);
    });
    return object;
  } else if constexpr (is_list_of_structs<T>) {
    json list = json::array();
    for (auto& item : value) list.push_back(written(item));
    return list;
  } else if constexpr (std::is_same_v<T, double>) {
    return std::isfinite(value) ? json(value) : json(format_number(value));
  } else if constexpr (std::is_same_v<T, Role>) {
    return role_name(value);
  } else {
    return value;
  }
}

template <class T>
void read_into(T& value, const json& item) {
  if constexpr (HasFields<T>) {
    list_fields(value, [&](const char* key, auto& member) {
      if (item.contains(key)) read_into(member, item[key]);
    });
  } else if constexpr (is_list_of_structs<T>) {
    value.clear();
    for (const json& each : item) read_into(value.emplace_back(), each);
  } else if constexpr (std::is_same_v<T, double>) {
    value =
        item.is_string() ? parse_number(item.get<std::string>()).value_or(not_a_number) : item.get<double>();
  } else if constexpr (std::is_same_v<T, Role>) {
    value = role_named(item.get<std::string>());
  } else {
    item.get_to(value);
  }
}

void expect_of_declaration(bool holds, const std::string& name) {
  if (!holds) throw IoError("the model's declaration of '" + name + "' is inconsistent");
}

void check_consistency(const Declaration& declaration) {
  std::vector<std::string> names;
  const auto is_known = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  for (const Parameter& parameter : declaration.parameters) {
    expect_of_declaration(!parameter.name.empty() && !is_known(parameter.name) &&
                              (parameter.default_from.empty() || is_known(parameter.default_from)),
                          parameter.name);
    names.push_back(parameter.name);
  }
  std::set<std::string> dimensions;
  for (const Dimension& dimension : declaration.dimensions) {
    const Formula size(dimension.size, names);
    dimensions.insert(dimension.name);
  }
  for (const Measure& measure : declaration.measures) {
    for (const Quantity& quantity : measure.quantities) {
      expect_of_declaration(quantity.dimensions.size() <= 2, quantity.name);
      for (const std::string& name : quantity.dimensions)
        expect_of_declaration(dimensions.contains(name), name);
    }
  }
  expect_of_declaration(!declaration.engines.empty(), "engines");
}

}  // namespace

std::string declaration_to_json(const Declaration& declaration) {
  return written(const_cast<Declaration&>(declaration))  // Writing changes nothing.
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

Declaration declaration_from_json(std::string_view text) {
  Declaration declaration;
  try {
    read_into(declaration, json::parse(text));
    check_consistency(declaration);
  } catch (const json::exception& error) {
    throw IoError(std::string("the model's declaration cannot be read: ") + error.what());
  } catch (const InputError& error) {
    throw IoError(std::string("the size of a dimension cannot be read: ") + error.what());
  }
  return declaration;
}

}  // namespace etasweep
