#include "store/records.hpp"

#include <fmt/core.h>

#include "models/declaration_json.hpp"
#include "models/widening.hpp"

namespace etasweep {
namespace {

const Model& built_in_model(const PortableHeader& study, const Models& models) {
  const Model* model = models.find(study.model);
  if (model != nullptr && model->declaration().measure(study.header.measure) != nullptr) return *model;
  throw InputError(
      fmt::format("study '{}' has model {} and measure {}, which this etasweep lacks; use a newer release",
                  study.header.name, study.model, study.header.measure));
}

}  // namespace

StudyHeader PortableHeader::declared(const Models& models) const {
  StudyHeader stored = header;
  if (!stored.own_declaration) {
    const Model& live = header.model != nullptr ? *header.model : built_in_model(*this, models);
    stored.own_declaration = std::make_shared<const Declaration>(live.declaration());
  }
  stored.model = nullptr;
  if (stored.quantities().empty()) throw IoError("study '" + header.name + "' declares no quantities");
  return stored;
}

StudyHeader PortableHeader::resolve(const Models& models) const {
  StudyHeader live = header;
  if (live.model != nullptr) return live;
  const std::string path = live.own_declaration ? live.own_declaration->path : "";
  live.model = path.empty() ? &built_in_model(*this, models) : &models.load(path);
  if (has_other_file(live.declaration(), live.model->declaration()))
    throw InputError(path + " is not the file that the master has; it must be the same on every host");
  return live;
}

void PortableHeader::transfer_declaration(Transfer& io) {
  std::string text = io.is_reading() ? "" : declaration_to_json(header.declaration());
  io(text);
  if (io.is_reading())
    header.own_declaration = std::make_shared<const Declaration>(declaration_from_json(text));
}

void PortableHeader::transfer(Transfer& io) {
  transfer_settings(io);
  transfer_declaration(io);
  Declaration with_path = header.declaration();
  io(with_path.path);
  if (io.is_reading()) header.own_declaration = std::make_shared<const Declaration>(std::move(with_path));
}

Recipe Recipe::of(const StudyHeader& header) {
  Recipe recipe{.revision = static_cast<std::uint32_t>(header.declaration().revision), .times = header.times};
  for (const Quantity* quantity : header.quantities()) recipe.quantities.push_back(quantity->name);
  return recipe;
}

Plan Plan::of(const StudyHeader& header, Recipe recipe) {
  return {.study = PortableHeader::of(header),
          .recipe = std::move(recipe),
          .parameters = names_of(header.schema()),
          .points = PointTable(header.schema().size())};
}

}  // namespace etasweep
