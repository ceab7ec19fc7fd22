// A point of the on-line model, resolved into plain matrices, vectors and rates.
//
// Student σ = Σ w_i g(x_i + bias_i) with x_i = J_i·ξ for i < K; teacher τ = Σ v_n h(y_n + phi_n) with
// y_n = B_n·ξ for n < M. With e = τ + noise − σ and δ_i = w_i g′(x_i + bias_i) e, one example does
//
//     J_i    += eta_at(α)/N        · (δ_i ξ − weight_decay J_i)
//     w_i    += eta_w/N^scaling    · (g(x_i + bias_i) e − weight_decay_w w_i)
//     bias_i += eta_bias/N^scaling · δ_i
#pragma once

#include <algorithm>
#include <vector>

#include "formula/schedule.hpp"
#include "models/model.hpp"
#include "models/online/activation.hpp"
#include "numerics/matrix.hpp"

namespace etasweep::online {

/// A network with more units than this, in student or teacher, is wide: theory needs it to be symmetric.
inline constexpr std::size_t max_narrow_units = 64;

/// The most hidden units for runs, and for theory.
inline constexpr std::size_t max_run_units = 4096;
inline constexpr std::size_t max_units = 1'000'000;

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
  const ActivationForm* activation = nullptr;
  const ActivationForm* teacher_activation = nullptr;
  bool binary_inputs = false;

  double eta = not_a_number;  ///< NaN for the measure `critical`.
  double eta_w = 0;
  double eta_bias = 0;
  double eta_decay = 0;
  std::shared_ptr<const Schedule> schedule;  ///< Null for none. It serves one thread at a time.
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

  /// For each of the K + M fields, how many like it the network has: 1, unless this is a sample.
  std::vector<double> stands_for;
  std::size_t whole_K = 1;
  std::size_t whole_M = 1;

  double scheduled(double rate, double alpha) const { return schedule ? rate * (*schedule)(alpha) : rate; }
  double eta_at(double alpha) const { return scheduled(eta / (1 + eta_decay * alpha), alpha); }
  bool has_constant_rate() const { return eta_decay == 0 && !schedule; }
  bool is_wide() const { return std::max(whole_K, whole_M) > max_narrow_units; }
  bool trains_w() const { return eta_w > 0; }
  bool trains_bias() const { return eta_bias > 0; }

  /// Whether anything is trained on a shorter time scale than the first layer.
  bool has_fast_variables() const { return scaling < 1 && (trains_w() || trains_bias()); }

  /// The activation of one of the K + M fields, which count the student's units and then the teacher's.
  const ActivationForm& form(std::size_t field) const {
    return field < K ? *activation : *teacher_activation;
  }
};

/// The arrays under `network` must have the shapes that Model::check asks for.
Setup make_setup(const Request& request);

/// The same, but of a wide network without such arrays only a sample: a few of the pairs of a student's and
/// a teacher's unit, and a few of the spare units. The last of each kind stands for all the others.
Setup sample_setup(const Request& request);

/// Whether the student can compute the teacher's function in a way that needs no search: it has the teacher's
/// units, and perhaps one sigmoid unit more, which falls silent.
bool has_known_fixed_point(const Setup& setup);

/// The network with a teacher that equals a student.
Setup with_teacher(Setup setup, const OrderParameters& student);

/// The network whose teacher is that fixed point, so that K = M.
Setup at_known_fixed_point(Setup setup);

/// The law of the K + M arguments of the activations: means (bias, phi), covariance [Q R; Rᵀ T].
Fields joint_fields(const Setup& setup, const OrderParameters& state);

/// Replaces the student's part of such a law.
void set_student(Fields& fields, const OrderParameters& state);

}  // namespace etasweep::online
