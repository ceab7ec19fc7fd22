#include "core/point.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep {

std::size_t find_parameter(const std::vector<Parameter>& schema, std::string_view name) {
  std::size_t index = 0;
  while (index < schema.size() && schema[index].name != name) ++index;
  return index;
}

double default_of(const std::vector<Parameter>& schema, std::size_t index,
                  const std::vector<double>& values) {
  const Parameter& parameter = schema[index];
  if (!parameter.default_from.empty()) return values.at(find_parameter(schema, parameter.default_from));
  return parameter.choices.empty() ? parameter.default_value : 0;
}

Point::Point(const std::vector<Parameter>& schema, std::vector<double> values)
    : schema_(&schema), values_(std::move(values)) {
  require(values_.size() == schema.size(), "a point has one value for each parameter");
}

double Point::operator[](std::string_view name) const {
  const std::size_t index = find_parameter(*schema_, name);
  require(index < values_.size(), "a model reads only parameters that it declares");
  return values_[index];
}

const std::string& Point::choice(std::string_view name) const {
  const auto chosen = static_cast<std::size_t>((*this)[name]);
  return schema()[find_parameter(*schema_, name)].choices.at(chosen);
}

bool Point::at_default(std::size_t index) const {
  return same_value(values_[index], default_of(*schema_, index, values_));
}

const std::string& Point::text(std::string_view name) const {
  static const std::string absent;
  const double value = (*this)[name];
  if (std::isnan(value)) return absent;
  const Parameter& parameter = schema()[find_parameter(*schema_, name)];
  return value < static_cast<double>(parameter.choices.size()) ? choice(name) : parameter.texts.at(value);
}

std::string Point::spelt(bool with_file_names) const {
  std::string words;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (at_default(i)) continue;
    const Parameter& parameter = schema()[i];
    const bool as_number = parameter.type == ParameterType::file && !with_file_names;
    words += (words.empty() ? "" : " ") + parameter.name + "=" +
             (as_number ? format_number(values_[i]) : parameter.format(values_[i] + 0.0));
  }
  return words;
}

std::string Point::identity() const { return spelt(true); }

std::string Point::lasting_identity() const { return spelt(false); }

// Names and bit patterns are hashed, so neither the number formatter nor a new parameter can move a stream.
Hash128 Point::stream_key(std::uint64_t seed, const std::vector<std::string>& paired) const {
  std::string bytes = to_bytes(seed);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Parameter& parameter = schema()[i];
    if (parameter.readout_only || at_default(i)) continue;
    if (std::find(paired.begin(), paired.end(), parameter.name) != paired.end()) continue;
    append_bytes(bytes, parameter.name);
    append_bytes(bytes, std::isnan(values_[i]) ? not_a_number : values_[i] + 0.0);  // -0 + 0 is +0.
  }
  return hash128(bytes);
}

}  // namespace etasweep
