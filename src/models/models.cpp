#include "models/models.hpp"

#include "core/text.hpp"

namespace etasweep {

Models Models::with_files(Loader loader) const {
  Models more = *this;
  more.loader_ = std::move(loader);
  return more;
}

std::vector<std::string> Models::names() const {
  std::vector<std::string> all;
  all.reserve(built_in_.size());
  for (const Model* model : built_in_) all.push_back(model->declaration().name);
  return all;
}

const Model* Models::find(std::string_view name) const {
  for (const Model* model : built_in_) {
    if (model->declaration().name == to_lower(name)) return model;
  }
  return nullptr;
}

const Model& Models::load(const std::string& path) const {
  if (loader_ == nullptr) throw InputError("only the built-in models can be used here");
  return loader_(path);
}

}  // namespace etasweep
