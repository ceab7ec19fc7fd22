// What a model declares of itself. It is plain data: an archive stores it, and needs no more of the model.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/parameter.hpp"
#include "core/quantity.hpp"

namespace etasweep {

/// `none` is the engine of a point without runs. The numbers are part of the journal format, and a model may
/// declare engines with further ones.
enum class Engine : std::uint8_t { none = 0, reduced = 1, direct = 2 };

struct NamedEngine {
  Engine engine = Engine::none;
  std::string name;
};

/// A further axis of some quantities.
struct Dimension {
  std::string name;
  std::string size;  ///< A formula in the parameters.
};

struct Measure {
  std::string name;
  std::string description;
  std::vector<Quantity> quantities;  ///< Only ever appended to.
};

struct Declaration {
  std::string name;
  std::string description;
  int revision = 1;  ///< Raised by any change to the numbers that a seed gives.
  int runs_since =
      0;  ///< If the later revisions changed only the theory, the oldest whose runs are the same.
  std::vector<Parameter> parameters;
  std::vector<Measure> measures;
  std::vector<Dimension> dimensions;
  /// `engine: auto` takes the first that has no obstacle at a point.
  std::vector<NamedEngine> engines = {{Engine::reduced, "reduced"}, {Engine::direct, "direct"}};

  // Of a user's model alone.
  std::vector<std::string> fingerprints;  ///< Of its file, and of earlier ones that gave the same numbers.
  std::string source;                     ///< The file's text, if it is a script.
  std::string path;                       ///< Absolute. It is never stored.

  /// Null if there is none of that name.
  const Measure* measure(std::string_view measure_name) const;

  std::string engine_name(Engine engine) const;

  /// `none` for an unknown name.
  Engine engine_named(std::string_view engine_name) const;
};

}  // namespace etasweep
