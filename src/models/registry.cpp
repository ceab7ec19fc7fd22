#include "models/registry.hpp"

#include "models/batch/batch_model.hpp"
#include "models/mlp/model.hpp"
#include "models/online/model.hpp"
#include "models/sgd/model.hpp"

namespace etasweep {

const Models& all_models() {
  static const Models models = {&batch_model(), &online_model(), &sgd_model(), &mlp_model()};
  return models;
}

}  // namespace etasweep
