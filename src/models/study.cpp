#include "models/study.hpp"

#include <algorithm>

#include "formula/formula.hpp"
#include "models/network_text.hpp"

namespace etasweep {
namespace {

template <class Predicate>
Layout layout_of(const StudyHeader& study, const Point& point, Predicate included) {
  Layout layout;
  for (const Quantity* quantity : study.quantities()) {
    if (!included(*quantity)) continue;
    const auto extent = [&](std::size_t axis) -> std::size_t {
      return axis < quantity->dimensions.size() ? study.extent(quantity->dimensions[axis], point) : 1;
    };
    layout.add(*quantity, quantity->over_time ? study.times.size() : 1, extent(0), extent(1));
  }
  return layout;
}

}  // namespace

std::shared_ptr<const NetworkArray> Request::network_array(std::string_view parameter) const {
  if (auto own = own_array(point, parameter)) return own;
  return {std::shared_ptr<void>(), study.shared_array(parameter)};  // The study owns it.
}

Engine best_engine(const Request& request) {
  const std::vector<NamedEngine>& engines = request.study.declaration().engines;
  for (const NamedEngine& named : engines) {
    if (request.study.model->obstacle(named.engine, request.point).empty()) return named.engine;
  }
  return engines.back().engine;
}

std::size_t StudyHeader::extent(std::string_view dimension, const Point& point) const {
  const std::vector<Dimension>& declared = declaration().dimensions;
  const auto found = std::ranges::find(declared, dimension, &Dimension::name);
  require(found != declared.end(), "a quantity names only declared dimensions");
  return static_cast<std::size_t>(evaluate_at(found->size, point));
}

bool StudyHeader::keeps(std::string_view word) const {
  return std::find(keep.begin(), keep.end(), word) != keep.end();
}

const NetworkArray* StudyHeader::shared_array(std::string_view parameter) const {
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
  for (const Measure& declared : declaration().measures) {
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
