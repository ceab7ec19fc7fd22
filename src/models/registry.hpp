// The one list of models.
#pragma once

#include "models/models.hpp"

namespace etasweep {

const Models& all_models();

}  // namespace etasweep
