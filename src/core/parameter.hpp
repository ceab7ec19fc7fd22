// The declaration of a model's parameter. Every value is a double: a choice is its index, a text or
// a file is a hash of its content, and NaN stands for absent, random, or given under `network`.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/notation.hpp"

namespace etasweep {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

enum class ParameterType {
  real,
  integer,
  choice,
  text,  ///< Any text, such as a formula. Its `choices` are the usual ones, and keep their indices.
  file,  ///< A path, relative to the job file. Its value stands for the content, so a file may move.
};

/// What the parameter may be under `network:`.
enum class NetworkShape { none, vector, matrix };

/// A word for a number: `fast` for 0, `random` for NaN.
struct Alias {
  std::string name;
  double value = 0;
};

struct Bounds {
  double min = -infinity;
  double max = infinity;
  bool min_excluded = false;
  bool max_excluded = false;
  bool infinity_allowed = false;
};

inline constexpr Bounds positive{.min = 0, .min_excluded = true};
inline constexpr Bounds non_negative{.min = 0};

struct Parameter {
  std::string name;
  std::string description;  ///< A noun phrase, such as "number of inputs"; the archive's long_name.
  ParameterType type = ParameterType::real;
  Bounds bounds;
  std::vector<std::string> choices;  ///< Only ever appended to. The first is the default.
  std::vector<Alias> aliases;
  double default_value = not_a_number;  ///< Never changes once released. Unused for a choice.
  std::string default_from;             ///< An earlier parameter whose value is the default instead.
  bool required = false;                ///< By each measure that uses it.
  std::vector<std::string> measures;    ///< The measures that use it; empty for all.
  std::string unused_reason;            ///< Why the others refuse it.
  bool is_time = false;                 ///< One run records all of its values: not a grid axis.
  bool readout_only = false;            ///< Leaves a run's random numbers as they are.
  NetworkShape network = NetworkShape::none;
  Notation notation;
  bool added_later = false;  ///< New to a released model, so tables show it only where a point sets it.
  bool is_var = false;       ///< One of the job's `vars`, which the model does not know.

  /// Of a file: a hash of what it holds. Throws InputError if it cannot be used.
  std::uint64_t (*digest)(const std::string& path) = nullptr;

  /// In a study's own declaration: the texts or absolute paths that its values stand for.
  std::map<double, std::string> texts;

  /// In a study's own declaration: the parameters that some job's formula has tied it to.
  std::vector<std::string> tied_to;

  bool is_number() const { return type == ParameterType::real || type == ParameterType::integer; }

  /// Adds a text or a file to `texts`, and returns its value.
  double learn(const std::string& text);

  bool used_by(std::string_view measure) const;

  /// The value that a choice, an alias (both in any case), a number's text or one of `texts` stands for. No
  /// bounds check.
  std::optional<double> parse(std::string_view text) const;

  /// Whether a value is whole where it must be, and within the bounds. NaN is not.
  bool accepts(double value) const;

  /// What it accepts, to follow "must be": "a whole number of at least 1".
  std::string requirement() const;

  /// The choice's name, the text, the file's name, or the number. An absent text or file is empty.
  std::string format(double value) const;
};

/// Equality under which NaN equals NaN.
inline bool same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// The order of points: NaN comes first.
inline bool value_before(double a, double b) { return a < b || (std::isnan(a) && !std::isnan(b)); }

}  // namespace etasweep
