#include "models/declaration.hpp"

#include <algorithm>

namespace etasweep {

const Measure* Declaration::measure(std::string_view measure_name) const {
  const auto found = std::ranges::find(measures, measure_name, &Measure::name);
  return found == measures.end() ? nullptr : &*found;
}

std::string Declaration::engine_name(Engine engine) const {
  const auto found = std::ranges::find(engines, engine, &NamedEngine::engine);
  return found == engines.end() ? "none" : found->name;
}

Engine Declaration::engine_named(std::string_view engine_name) const {
  const auto found = std::ranges::find(engines, engine_name, &NamedEngine::name);
  return found == engines.end() ? Engine::none : found->engine;
}

}  // namespace etasweep
