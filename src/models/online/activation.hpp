// The activation functions, each written as a sum of terms whose Gaussian averages are closed.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "numerics/gaussian_average.hpp"

namespace etasweep::online {

/// In the order of the choices of the parameter `activation`.
enum class Activation : std::uint8_t { erf, relu, linear, tanh };

/// weight · z^linear · gate(z + noise), as in Factor.
struct Term {
  double weight = 1;
  bool linear = false;
  Gate gate = Gate::none;
  double smoothing = 0;
};

using Expansion = std::vector<Term>;

/// All that the theory knows of an activation g.
struct ActivationForm {
  std::string name;
  double (*function)(double) = nullptr;
  Expansion value;      ///< g.
  Expansion slope;      ///< g′.
  Expansion curvature;  ///< g″.

  /// Whether g is a sum of terms weight · erf(z/√(2 smoothing)), for which there are faster formulas.
  bool is_sigmoid() const { return value.front().gate == Gate::sign; }
  bool is_mixture() const { return value.size() > 1; }
  /// g(−x) = −g(x), so that a unit with J, w and bias all negated computes the same function.
  bool is_odd() const { return is_sigmoid() || value.front().gate == Gate::none; }
  bool has_kink() const { return value.front().gate == Gate::step; }
};

/// Indexed by Activation.
const std::vector<ActivationForm>& activation_forms();

inline const ActivationForm& form_of(Activation activation) {
  return activation_forms()[static_cast<std::size_t>(activation)];
}

/// The function z, for a bare field among the factors of an average.
const Expansion& identity_expansion();

/// The value at z of the expansion of a sigmoid, or of one of its derivatives.
double evaluate_sigmoid(const Expansion& function, double z);

/// A function applied to one field.
struct Applied {
  const Expansion* function = nullptr;
  std::size_t field = 0;
};

/// ⟨∏ function(field)⟩, within the limits of gaussian_average.
double average(const Fields& fields, std::span<const Applied> product);

inline double average(const Fields& fields, std::initializer_list<Applied> product) {
  return average(fields, std::span(product.begin(), product.size()));
}

/// ⟨g(z_a) h(z_b)⟩ for two activations.
double activation_correlation(const Fields& fields, const ActivationForm& g, std::size_t a,
                              const ActivationForm& h, std::size_t b);

}  // namespace etasweep::online
