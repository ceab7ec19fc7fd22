#include "models/online/theory/chain_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/norms.hpp"

namespace etasweep::online {

// Units with straight sides have no scale but their length.
double scale_of_bias(const Setup& setup) {
  const Activation& g = *setup.activation->function;
  if (g.core == 0 || setup.activation->homogeneity > 0) return std::sqrt(largest_magnitude(setup.T.values()));
  return g.bandwidth > 32 ? 16 / g.bandwidth : 1;
}

ChainSteps::ChainSteps(const Setup& setup, Accuracy accuracy)
    : setup_(setup), accuracy_(accuracy), bias_scale_(scale_of_bias(setup)), atoms_(setup, accuracy.labels) {}

void ChainSteps::set_state(const OrderParameters& given) {
  state = given;
  fields_ = joint_fields(setup_, state);
  const Activation& g = *setup_.activation->function;
  atoms_follow_bias_ = setup_.K == 1 && (!g.kinks.empty() || g.bandwidth * std::sqrt(state.Q(0, 0)) > 60);
  std::fill_n(fields_.mean.begin(), setup_.K, atoms_follow_bias_ ? not_a_number : 0);
  if (!atoms_follow_bias_) atoms_.place(fields_, accuracy_.fineness, accuracy_.least_weight);
}

/// The error, less its fluctuation with the label, and the units' outputs and slopes at each atom.
void ChainSteps::find_outputs() {
  const std::size_t size = atoms_.size();
  misses_ = atoms_.label_means;
  for (std::size_t i = 0; i < setup_.K; ++i) {
    outputs_[i].resize(size);
    slopes_[i].resize(size);
    const double bias = state.bias[i];
    const double w = state.w[i];
    std::ranges::transform(atoms_.means.view()[i], outputs_[i].begin(),
                           [bias](double x) { return x + bias; });
    setup_.activation->function->apply(outputs_[i], outputs_[i].data(), slopes_[i].data());
    for (std::size_t j = 0; j < size; ++j) {
      misses_[j] -= w * outputs_[i][j];
      slopes_[i][j] *= w;
    }
  }
}

Steps ChainSteps::steps() {
  if (atoms_follow_bias_ && fields_.mean[0] != state.bias[0]) {
    fields_.mean[0] = state.bias[0];
    atoms_.place(fields_, 0.7, accuracy_.least_weight);
  }
  find_outputs();
  const std::size_t size = atoms_.size();
  for (std::size_t d = 0; d < count(); ++d) {
    steps_[d].resize(atoms_.labels.values().size());
    const double rate = is_weight(d) ? setup_.eta_w : setup_.eta_bias;
    const double decay = is_weight(d) ? setup_.weight_decay_w * state.w[0] : 0;
    const double* const gains = is_weight(d) ? outputs_[0].data() : slopes_[unit_of(d)].data();
    for (std::size_t q = 0; q < atoms_.labels.rows(); ++q) {
      const double* const labels = &atoms_.labels(q, 0);
      double* const steps = &steps_[d][q * size];
      for (std::size_t j = 0; j < size; ++j)
        steps[j] = rate * (gains[j] * (labels[j] - atoms_.label_means[j] + misses_[j]) - decay);
    }
  }
  return {atoms_.probabilities.values(), {steps_[0].data(), steps_[1].data()}};
}

void ChainSteps::write_averages(double* averages) {
  const std::size_t size = atoms_.size();
  const double* const weights = atoms_.weights().data();
  squares_.resize(size);
  weighted_.resize(size);
  errors_.resize(size);
  for (std::size_t j = 0; j < size; ++j) squares_[j] = misses_[j] * misses_[j] + atoms_.label_variances[j];
  *averages++ = std::transform_reduce(squares_.begin(), squares_.end(), weights, 0.0) / 2;
  for (double& square : squares_) square += setup_.noise * setup_.noise;
  const auto multiply = [](std::span<const double> first, const double* second,
                           std::vector<double>& product) {
    std::transform(first.begin(), first.end(), second, product.begin(), std::multiplies<>());
  };
  const auto sum_with = [](const std::vector<double>& first, std::span<const double> second) {
    return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
  };
  for (std::size_t i = 0; i < setup_.K; ++i) {
    multiply(slopes_[i], weights, weighted_);
    multiply(weighted_, misses_.data(), errors_);
    for (std::size_t a = 0; a < atoms_.means.rows(); ++a) {
      *averages++ = sum_with(errors_, atoms_.means.view()[a]) +
                    (a < setup_.K ? 0 : sum_with(weighted_, atoms_.covariances.view()[a - setup_.K]));
    }
    multiply(weighted_, squares_.data(), errors_);
    for (std::size_t k = 0; k < setup_.K; ++k) *averages++ = sum_with(errors_, slopes_[k]);
  }
}

double ChainSteps::weigh(const Matrix& averages, std::span<const double> weights, Forces& forces) {
  std::size_t column = 0;
  const auto next_mean = [&] {
    double sum = 0;
    for (std::size_t node = 0; node < averages.rows(); ++node) sum += weights[node] * averages(node, column);
    ++column;
    return sum;
  };
  const double eg = next_mean();
  for (std::size_t i = 0; i < forces.pull.rows(); ++i) {
    std::ranges::generate(forces.pull.view()[i], next_mean);
    std::ranges::generate(forces.diffusion.view()[i], next_mean);
  }
  return eg;
}

}  // namespace etasweep::online
