// What is wrong with a point of the mlp model.
#pragma once

#include "models/model.hpp"

namespace etasweep::mlp {

std::vector<Problem> point_problems(const Request& request);

}  // namespace etasweep::mlp
