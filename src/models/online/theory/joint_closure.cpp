#include "models/online/theory/joint_closure.hpp"

#include <algorithm>

#include "numerics/linear_algebra.hpp"

namespace etasweep::online {

JointClosure::JointClosure(const Setup& setup, StopToken stop)
    : setup_(setup),
      stop_(stop),
      weights_(setup.K + setup.M),
      overlaps_(weights_ + setup.K),
      fluctuations_(overlaps_ + setup.K + setup.M),
      noise_(fluctuations_ + 2 * setup.K),
      steps_(2 * setup.K),
      step_products_(2 * setup.K, 2 * setup.K) {
  const std::size_t K = setup.K;
  const ActivationForm& g = setup.form(0);
  const auto weight = [&](std::size_t i) { return Applied{&identity_expansion(), weights_ + i}; };
  for (std::size_t i = 0; i < K; ++i) difference_.push_back({-1, {weight(i), {&g.value, i}}});
  for (std::size_t n = 0; n < setup.M; ++n)
    difference_.push_back({setup.v[n], {{&setup.form(K).value, K + n}}});
  Polynomial error = difference_;
  if (setup.noise > 0) error.push_back(bare(noise_).front());

  for (std::size_t i = 0; i < K; ++i) {
    steps_[i] = times({{setup.eta_w, {{&g.value, i}}}}, error);
    if (setup.weight_decay_w > 0) steps_[i].push_back({-setup.eta_w * setup.weight_decay_w, {weight(i)}});
    steps_[K + i] = times({{setup.eta_bias, {weight(i), {&g.slope, i}}}}, error);
  }
}

JointClosure::Polynomial JointClosure::times(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const Product& first : a) {
    for (const Product& second : b) {
      result.push_back({first.coefficient * second.coefficient, first.factors});
      result.back().factors.insert(result.back().factors.end(), second.factors.begin(), second.factors.end());
    }
  }
  return result;
}

double JointClosure::mean_of(const Polynomial& polynomial) const {
  stop_.poll();
  double sum = 0;
  for (const Product& product : polynomial) sum += product.coefficient * average(law_, product.factors);
  return sum;
}

// Every field is a sum of sources: x and y, the fluctuations and the noise, which are independent blocks.
void JointClosure::set_law(const OrderParameters& state, const Matrix& covariance) {
  const std::size_t K = setup_.K;
  const std::size_t size = noise_ + 1;
  const Fields arguments = joint_fields(setup_, state);
  Matrix sources(size, size);
  Matrix sums(size, size);
  for (std::size_t a = 0; a < K + setup_.M; ++a) {
    for (std::size_t b = 0; b < K + setup_.M; ++b)
      sources(overlaps_ + a, overlaps_ + b) = arguments.covariance(a, b);
    sums(a, overlaps_ + a) = 1;
  }
  for (std::size_t j = 0; j < 2 * K; ++j) {
    for (std::size_t l = 0; l < 2 * K; ++l) sources(fluctuations_ + j, fluctuations_ + l) = covariance(j, l);
    sums(j < K ? weights_ + j : j - K, fluctuations_ + j) = 1;
  }
  sources(noise_, noise_) = setup_.noise * setup_.noise;
  for (std::size_t a = overlaps_; a < size; ++a) sums(a, a) = 1;

  law_.covariance = sums * sources * transposed(sums);
  law_.mean = arguments.mean;
  law_.mean.insert(law_.mean.end(), state.w.begin(), state.w.end());
  law_.mean.resize(size);
}

StepMoments JointClosure::step_moments(const OrderParameters& state, const Matrix& covariance) {
  set_law(state, covariance);
  StepMoments step{.covariance_change = Matrix(steps_.size(), steps_.size())};
  for (std::size_t j = 0; j < steps_.size(); ++j) {
    step.mean.push_back(mean_of(steps_[j]));
    for (std::size_t l = 0; l <= j; ++l) {
      step_products_(j, l) = mean_of(times(steps_[j], steps_[l]));
      step.covariance_change(j, l) = step_products_(j, l) +
                                     mean_of(times(steps_[j], bare(fluctuations_ + l))) +
                                     mean_of(times(steps_[l], bare(fluctuations_ + j)));
    }
  }
  return step;
}

// A bias's step is eta_bias δ.
void JointClosure::fill_first_layer(Forces& forces) const {
  const std::size_t K = setup_.K;
  for (std::size_t i = 0; i < K; ++i) {
    for (std::size_t a = 0; a < K + setup_.M; ++a) {
      forces.pull(i, a) = mean_of(times(steps_[K + i], bare(overlaps_ + a))) / setup_.eta_bias;
    }
    for (std::size_t k = 0; k <= i; ++k) {
      forces.diffusion(i, k) = forces.diffusion(k, i) =
          step_products_(K + i, K + k) / (setup_.eta_bias * setup_.eta_bias);
    }
  }
}

double JointClosure::generalisation_error() const {
  return std::max(mean_of(times(difference_, difference_)) / 2, 0.0);
}

}  // namespace etasweep::online
