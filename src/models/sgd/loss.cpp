#include "models/sgd/loss.hpp"

#include "models/training/product.hpp"

namespace etasweep::sgd {

std::vector<double> mean_losses(const Examples& examples, View weights) {
  constexpr std::size_t panel_rows = 384;
  const std::size_t rows = examples.inputs.rows;
  PaddedMatrix outputs(std::min(rows, panel_rows), weights.rows);
  std::vector<double> losses(weights.rows);
  for (std::size_t first = 0; first < rows; first += panel_rows) {
    const std::size_t count = std::min(panel_rows, rows - first);
    training::multiply(examples.inputs.row_range(first, count), training::transposed(weights),
                       outputs.view().row_range(0, count));
    for (std::size_t i = 0; i < count; ++i) {
      const double* const output = outputs[i].data();
      const double label = examples.labels[first + i];
      for (std::size_t j = 0; j < weights.rows; ++j) losses[j] += (output[j] - label) * (output[j] - label);
    }
  }
  for (double& loss : losses) loss /= 2 * static_cast<double>(rows);
  return losses;
}

}  // namespace etasweep::sgd
