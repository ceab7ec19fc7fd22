// The loss on given examples.
#pragma once

#include "models/sgd/setup.hpp"

namespace etasweep::sgd {

/// The mean of (w x - y)^2 / 2 for each row w of `weights`, by one matrix product.
std::vector<double> mean_losses(const Examples& examples, View weights);

}  // namespace etasweep::sgd
