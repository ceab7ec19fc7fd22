// The averages over one example that drive the order parameters. With u = (−w, v), the error is
// e = Σ u_a g_a + noise over all K + M fields, and δ_i = −u_i g′_i e.
#pragma once

#include <map>

#include "models/online/theory/centred_erf.hpp"
#include "models/online/theory/field_averages.hpp"
#include "models/online/theory/monomial.hpp"

namespace etasweep::online {

/// The central moments of w, of degrees 0 to 4.
using WeightMoments = std::map<Monomial, double>;

class Forces {
 public:
  /// The fields and weights that it is given must have the symmetry. Both arguments must outlive this.
  Forces(const Setup& setup, const Symmetry& symmetry, StopToken stop);

  /// Sets the second layer: its mean, and if it fluctuates (independently of the fields) its moments.
  void set_weights(std::span<const double> w, const WeightMoments* moments = nullptr);

  /// Fills on_bias and response, and on_w if w is trained.
  void compute_drift(const Fields& fields);

  /// ∂(on_w, on_bias)/∂(w, bias) of as many as are trained, for fixed w and without a symmetry. It follows
  /// compute_drift.
  Matrix second_layer_response() const;

  /// Fills diffusion. It follows compute_drift of the same fields.
  void compute_diffusion(const Fields& fields);

  /// Fills pull from response by Stein's lemma, given the covariance [Q R; Rᵀ T].
  void compute_pull(const Matrix& overlaps);

  /// eg at the mean of the second layer. It is never negative.
  double error(const Fields& fields) const;

  std::vector<double> on_w;     ///< ⟨g_i e⟩ − weight_decay_w w_i.
  std::vector<double> on_bias;  ///< ⟨δ_i⟩.
  Matrix response;              ///< ⟨∂δ_i/∂z_a⟩.
  Matrix pull;                  ///< ⟨δ_i x_k⟩ and then ⟨δ_i y_n⟩.
  Matrix diffusion;             ///< ⟨δ_i δ_k⟩.

 private:
  double moment_of_u(std::span<const std::size_t> indices, Monomial fluctuations = {}) const;
  double second_moment(std::size_t a, std::size_t b) const;
  double noiseless_diffusion(const Fields& fields, std::size_t i, std::size_t k);

  const Setup& setup_;
  const Symmetry& symmetry_;
  StopToken stop_;
  FieldAverages averages_;
  CentredErf centred_erf_;
  std::vector<double> u_;
  const WeightMoments* moments_ = nullptr;
};

}  // namespace etasweep::online
