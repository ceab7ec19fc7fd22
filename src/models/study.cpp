#include "models/study.hpp"

#include <algorithm>

namespace etasweep {
namespace {

template <class Predicate>
Layout layout_of(const StudyHeader& study, const Point& point, Predicate included) {
  Layout layout;
  for (const Quantity* quantity : study.quantities()) {
    if (!included(*quantity)) continue;
    const auto extent = [&](std::size_t axis) -> std::size_t {
      return axis < quantity->dimensions.size() ? study.model->extent(quantity->dimensions[axis], point) : 1;
    };
    layout.add(*quantity, quantity->over_time ? study.times.size() : 1, extent(0), extent(1));
  }
  return layout;
}

}  // namespace

std::string engine_name(Engine engine) {
  if (engine == Engine::none) return "none";
  return engine == Engine::reduced ? "reduced" : "direct";
}

bool StudyHeader::keeps(std::string_view word) const {
  return std::find(keep.begin(), keep.end(), word) != keep.end();
}

const NetworkArray* StudyHeader::network_array(std::string_view parameter) const {
  for (const NetworkArray& array : network) {
    if (array.name == parameter) return &array;
  }
  return nullptr;
}

const Parameter* StudyHeader::time_parameter() const {
  for (const Parameter& parameter : schema()) {
    if (parameter.is_time && parameter.used_by(measure)) return &parameter;
  }
  return nullptr;
}

std::vector<const Quantity*> StudyHeader::quantities() const {
  std::vector<const Quantity*> kept;
  for (const Measure& declared : model->declaration().measures) {
    if (declared.name != measure) continue;
    kept.reserve(declared.quantities.size());
    for (const Quantity& quantity : declared.quantities) {
      if (quantity.keep.empty() || keeps(quantity.keep)) kept.push_back(&quantity);
    }
  }
  return kept;
}

Layout StudyHeader::theory_layout(const Point& point) const {
  return layout_of(*this, point, [](const Quantity& quantity) { return quantity.theory; });
}

Layout StudyHeader::run_layout(const Point& point) const {
  return layout_of(*this, point,
                   [](const Quantity& quantity) { return quantity.ensemble != Ensemble::none; });
}

}  // namespace etasweep
