// The one list of models.
#pragma once

#include <string_view>
#include <vector>

#include "models/model.hpp"

namespace etasweep {

const std::vector<const Model*>& all_models();

/// Null if there is none of that name.
const Model* find_model(std::string_view name);

}  // namespace etasweep
