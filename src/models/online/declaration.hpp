// The parameters, measures and columns of the on-line model.
#pragma once

#include "models/model.hpp"

namespace etasweep::online {

Declaration make_declaration();

}  // namespace etasweep::online
