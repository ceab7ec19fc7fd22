// The parameters and result columns of the batch model.
#pragma once

#include "models/model.hpp"

namespace etasweep::batch {

Declaration make_declaration();

}  // namespace etasweep::batch
