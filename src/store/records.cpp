#include "store/records.hpp"

#include <fmt/core.h>

namespace etasweep {

StudyHeader PortableHeader::resolve(const Models& models) const {
  StudyHeader resolved = header;
  for (const Model* candidate : models) {
    resolved.model = candidate;
    if (candidate->declaration().name == model && !resolved.quantities().empty()) return resolved;
  }
  throw InputError(
      fmt::format("study '{}' has model {} and measure {}, which this etasweep lacks; use a newer release",
                  header.name, model, header.measure));
}

Recipe Recipe::of(const StudyHeader& header) {
  Recipe recipe{.revision = static_cast<std::uint32_t>(header.model->declaration().revision),
                .times = header.times};
  for (const Quantity* quantity : header.quantities()) recipe.quantities.push_back(quantity->name);
  return recipe;
}

Plan Plan::of(const StudyHeader& header, Recipe recipe) {
  Plan plan{.study = PortableHeader::of(header),
            .recipe = std::move(recipe),
            .points = PointTable(header.schema().size())};
  for (const Parameter& parameter : header.schema()) plan.parameters.push_back(parameter.name);
  return plan;
}

}  // namespace etasweep
