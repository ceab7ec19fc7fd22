#include "models/mlp/engine/network.hpp"

#include <cmath>

namespace etasweep::mlp {

Network::Network(const Setup& setup) {
  const auto K = static_cast<std::size_t>(setup.K);
  const auto add = [&](std::size_t rows, double factor) {
    layers.push_back({layers.empty() ? 0 : size(), rows, K, factor});
  };
  add(static_cast<std::size_t>(setup.N), 1 / std::sqrt(setup.N));
  while (layers.size() < setup.depth) add(K, 1 / std::sqrt(setup.K));
  add(setup.outputs(), std::pow(setup.K, -(1 + setup.scaling) / 2));
}

bool RandomWeights::advance(const Network& network, std::span<const double> deviations, Vector& weights,
                            Budget& budget) {
  weights.resize(network.size());
  for (; layer_ < network.layers.size(); ++layer_, row_ = 0) {
    const MutableView layer = network.layers[layer_].in(weights);
    for (; row_ < layer.rows; ++row_) {
      if (budget.spent()) return false;
      stream_.normals(layer[row_]);
      for (double& weight : layer[row_]) weight *= deviations[layer_];
      budget.spend(30 + 3 * static_cast<double>(layer.columns));
    }
  }
  return true;
}

void put_given_weights(const Setup& setup, const Network& network, Vector& weights) {
  const auto put = [&](const Layer& layer, auto given) {
    for (std::size_t row = 0; row < layer.rows; ++row) {
      for (std::size_t unit = 0; unit < layer.columns; ++unit)
        layer.in(weights)[row][unit] = layer.factor * given(row, unit);
    }
  };
  const std::size_t K = network.layers[0].columns;
  for (std::size_t l = 0; l < setup.depth; ++l) {
    const NetworkArray* given = (l == 0 ? setup.W0 : setup.W0_deep).get();
    if (given == nullptr) continue;
    const std::size_t first = l == 0 ? 0 : (l - 1) * K;
    put(network.layers[l], [&](std::size_t input, std::size_t unit) {
      return given->values[(first + unit) * given->columns + input];
    });
  }
  if (!setup.w0 && std::isnan(setup.common_w0)) return;
  put(network.layers.back(), [&](std::size_t output, std::size_t unit) {
    return setup.w0 ? setup.w0->values[output * K + unit] : setup.common_w0;
  });
}

}  // namespace etasweep::mlp
