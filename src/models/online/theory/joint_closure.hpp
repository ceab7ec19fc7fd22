// Averages over jointly Gaussian w and biases. The weights are then correlated with the arguments of the
// activations, so they join the fields of a larger normal law, and every average is one of a polynomial.
#pragma once

#include "models/online/theory/forces.hpp"

namespace etasweep::online {

/// What one example does to the law of the fast variables, in the mean.
struct StepMoments {
  std::vector<double> mean;
  Matrix covariance_change;  ///< The lower triangle.
};

class JointClosure {
 public:
  JointClosure(const Setup& setup, StopToken stop);

  /// `covariance` is that of (w, bias). The other functions use the law of the latest call.
  StepMoments step_moments(const OrderParameters& state, const Matrix& covariance);

  /// Fills pull and diffusion.
  void fill_first_layer(Forces& forces) const;

  double generalisation_error() const;

 private:
  struct Product {
    double coefficient;
    std::vector<Applied> factors;
  };
  using Polynomial = std::vector<Product>;

  static Polynomial bare(std::size_t field) { return {{1, {{&identity_expansion(), field}}}}; }
  static Polynomial times(const Polynomial& a, const Polynomial& b);
  double mean_of(const Polynomial& polynomial) const;
  void set_law(const OrderParameters& state, const Matrix& covariance);

  const Setup& setup_;
  StopToken stop_;

  // The law's fields are the K + M arguments of the activations, and then from these indices on:
  std::size_t weights_;       ///< w.
  std::size_t overlaps_;      ///< x and y, without their biases.
  std::size_t fluctuations_;  ///< w and the biases, less their means.
  std::size_t noise_;

  Fields law_;
  Polynomial difference_;          ///< τ − σ.
  std::vector<Polynomial> steps_;  ///< Of w and then of the biases.
  Matrix step_products_;           ///< ⟨f fᵀ⟩, the lower triangle.
};

}  // namespace etasweep::online
