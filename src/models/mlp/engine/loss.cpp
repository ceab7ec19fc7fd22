// With p = softmax F, the cross-entropy is -ln p_y, so E = p - [class y], and dE = p (dF - p . dF).
#include "models/mlp/engine/loss.hpp"

#include <algorithm>
#include <cmath>

#include "simd/functions.hpp"

namespace etasweep::mlp {
namespace {

// It keeps its relative accuracy where p_y is nearly 1, as on data that the network separates.
void score_class(std::size_t label, std::span<double> outputs, Tally& tally) {
  constexpr double least_exponent = -300;  // Far short of the slow denormal numbers.
  const auto best = static_cast<std::size_t>(std::ranges::max_element(outputs) - outputs.begin());
  const double top = outputs[best], shortfall = top - outputs[label];
  for (double& output : outputs) output = std::max(output - top, least_exponent);
  simd::exp(outputs, outputs.data());
  const auto sum_without = [&](std::size_t left_out) {
    double sum = 0;
    for (std::size_t c = 0; c < outputs.size(); ++c) sum += c == left_out ? 0 : outputs[c];
    return sum;
  };
  const double rest = sum_without(best), share = 1 / (1 + rest);
  outputs[label] = -(label == best ? rest : sum_without(label));
  for (double& output : outputs) output *= share;
  tally.loss += shortfall + std::log1p(rest);
  tally.correct += label == best ? 1 : 0;
}

}  // namespace

void score(const Classes* classes, std::span<const double> labels, MutableView outputs, Tally& tally) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (classes != nullptr) {
      score_class(classes->of(labels[i]), outputs[i], tally);
    } else {
      const double error = outputs[i][0] -= labels[i];
      tally.loss += error * error / 2;
    }
  }
}

// dF is taken relative to class y, where E and p differ.
void bend(const Classes* classes, std::span<const double> labels, View errors, MutableView changes) {
  for (std::size_t i = 0; classes != nullptr && i < labels.size(); ++i) {
    const std::size_t label = classes->of(labels[i]);
    const std::span<double> change = changes[i];
    const double own = change[label];
    double mean = 0;
    for (std::size_t c = 0; c < change.size(); ++c) mean += errors[i][c] * (change[c] -= own);
    for (std::size_t c = 0; c < change.size(); ++c)
      change[c] = (errors[i][c] + (c == label ? 1 : 0)) * (change[c] - mean);
  }
}

}  // namespace etasweep::mlp
