// A point of the on-line model, resolved into plain matrices, vectors and rates.
//
// Student σ = Σ w_i g(x_i + bias_i) with x_i = J_i·ξ for i < K; teacher τ = Σ v_n h(y_n + phi_n) with
// y_n = B_n·ξ for n < M. With e = τ + noise − σ and δ_i = w_i g′(x_i + bias_i) e, one example does
//
//     J_i    += eta_at(α)/N        · (δ_i ξ − weight_decay J_i)
//     w_i    += eta_w/N^scaling    · (g(x_i + bias_i) e − weight_decay_w w_i)
//     bias_i += eta_bias/N^scaling · δ_i
#pragma once

#include <vector>

#include "models/model.hpp"
#include "models/online/activation.hpp"
#include "numerics/matrix.hpp"

namespace etasweep::online {

/// The most hidden units of a student or a teacher.
inline constexpr std::size_t max_units = 64;

/// In the order of the choices of the parameter `closure`.
enum class Closure : std::uint8_t { automatic, exact, gaussian };

/// All that the generalisation error depends on.
struct OrderParameters {
  Matrix Q;  ///< J·J, K×K.
  Matrix R;  ///< J·B, K×M.
  std::vector<double> w;
  std::vector<double> bias;
};

struct Setup {
  std::size_t K = 1;
  std::size_t M = 1;
  double N = not_a_number;  ///< NaN if it is not given.
  Activation activation = Activation::erf;
  Activation teacher_activation = Activation::erf;
  bool binary_inputs = false;

  double eta = not_a_number;  ///< NaN for the measure `critical`.
  double eta_w = 0;
  double eta_bias = 0;
  double eta_decay = 0;
  double scaling = 1;
  double noise = 0;  ///< A standard deviation.
  double weight_decay = 0;
  double weight_decay_w = 0;

  Matrix T;  ///< B·B, M×M.
  std::vector<double> v;
  std::vector<double> phi;

  /// With `random_start`, each run draws its own R; start.R is then the typical value that theory starts
  /// from, √(Q_ii T_ii/N) on the diagonal, or 0 without an N.
  OrderParameters start;
  bool random_start = false;

  Closure closure = Closure::automatic;
  double horizon = 0;
  double threshold = 0;
  double alpha_max = 0;

  double eta_at(double alpha) const { return eta / (1 + eta_decay * alpha); }
  bool trains_w() const { return eta_w > 0; }
  bool trains_bias() const { return eta_bias > 0; }

  /// Whether anything is trained on a shorter time scale than the first layer.
  bool has_fast_variables() const { return scaling < 1 && (trains_w() || trains_bias()); }

  /// The activation of one of the K + M fields, which count the student's units and then the teacher's.
  const ActivationForm& form(std::size_t field) const {
    return form_of(field < K ? activation : teacher_activation);
  }
};

/// The arrays under `network` must have the shapes that Model::check asks for.
Setup make_setup(const Request& request);

/// The law of the K + M arguments of the activations: means (bias, phi), covariance [Q R; Rᵀ T].
Fields joint_fields(const Setup& setup, const OrderParameters& state);

/// Replaces the student's part of such a law.
void set_student(Fields& fields, const OrderParameters& state);

}  // namespace etasweep::online
