// The parameters and measures of the sgd model.
#pragma once

#include "models/model.hpp"

namespace etasweep::sgd {

Declaration make_declaration();

}  // namespace etasweep::sgd
