// What the mlp model's work costs. The counts are fixed, so that every machine chooses alike by them.
#pragma once

#include "models/mlp/setup.hpp"

namespace etasweep::mlp {

/// Estimated nanoseconds.
struct Work {
  explicit Work(const Setup& setup);

  double weights;  ///< How many there are, with their padding.

  // For one example:
  double draw;
  double loss;
  double gradient;
  double hessian_product;

  double update;  ///< Of all weights.
};

/// How many examples go through the network together. It sets the order of the Hessian's sums.
std::size_t rows_in_a_pass(const Setup& setup);

/// Whether runs find their sharpness.
bool finds_sharpness(const Request& request, const Setup& setup);

double run_memory_bytes(const Setup& setup, bool with_sharpness);

Cost estimate_cost(const Request& request);

}  // namespace etasweep::mlp
