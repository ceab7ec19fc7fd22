#include "models/registry.hpp"

#include "models/batch/batch_model.hpp"
#include "models/online/model.hpp"

namespace etasweep {

const std::vector<const Model*>& all_models() {
  static const std::vector<const Model*> models = {&batch_model(), &online_model()};
  return models;
}

const Model* find_model(std::string_view name) {
  for (const Model* model : all_models()) {
    if (model->declaration().name == name) return model;
  }
  return nullptr;
}

}  // namespace etasweep
