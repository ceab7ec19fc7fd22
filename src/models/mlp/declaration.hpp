// The parameters and measures of the mlp model.
#pragma once

#include "models/declaration.hpp"

namespace etasweep::mlp {

Declaration make_declaration();

}  // namespace etasweep::mlp
