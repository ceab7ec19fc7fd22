// One combination of parameter values, and its identity.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/hash.hpp"
#include "core/parameter.hpp"

namespace etasweep {

/// A value for each of a model's parameters, in declared order, with defaults filled in. Parameters that
/// the measure does not use are at their defaults, and the time is NaN.
class Point {
 public:
  /// `schema` must outlive the point.
  Point(const std::vector<Parameter>& schema, std::vector<double> values);

  const std::vector<Parameter>& schema() const { return *schema_; }
  const std::vector<double>& values() const { return values_; }

  /// The value of a declared parameter; a choice gives its index.
  double operator[](std::string_view name) const;

  bool at_default(std::size_t index) const;

  /// The chosen word of a choice.
  const std::string& choice(std::string_view name) const;

  /// The text of a text or choice, or the absolute path of a file; empty if it is absent.
  const std::string& text(std::string_view name) const;

  /// The values that differ from their defaults, as "alpha=1.5 eta=0.1 teacher=sign".
  std::string identity() const;

  /// The same with each file's hash in place of its name, so that it survives a move.
  std::string lasting_identity() const;

  /// The key of the point's random streams: a hash of the seed and of the identity, less the `paired`
  /// parameters and those that only read a run out.
  Hash128 stream_key(std::uint64_t seed, const std::vector<std::string>& paired) const;

 private:
  std::string spelt(bool with_file_names) const;

  const std::vector<Parameter>* schema_;
  std::vector<double> values_;
};

/// The position of `name` in `schema`, or schema.size().
std::size_t find_parameter(const std::vector<Parameter>& schema, std::string_view name);

/// The default of parameter `index`, given the values of the parameters declared before it.
double default_of(const std::vector<Parameter>& schema, std::size_t index, const std::vector<double>& values);

}  // namespace etasweep
