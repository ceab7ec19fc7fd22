// The activations as this model needs them. Some are sums of terms whose Gaussian averages are closed.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "models/activations/averages.hpp"
#include "numerics/gaussian_average.hpp"

namespace etasweep::online {

/// weight · z^linear · gate(z + noise), as in GatedFactor.
struct Term {
  double weight = 1;
  bool linear = false;
  Gate gate = Gate::none;
  double smoothing = 0;
};

using Expansion = std::vector<Term>;

struct ActivationForm {
  const Activation* function = nullptr;

  // Only erf, tanh, and the functions that are straight on either side of 0 have these.
  Expansion value;      ///< g.
  Expansion slope;      ///< g′.
  Expansion curvature;  ///< g″.

  /// The d for which g(cx) = cᵈ g(x) at every positive c, or 0. Such a unit can trade its length against w.
  double homogeneity = 0;
  bool is_even = false;

  bool is(std::string_view name) const { return function->name == name; }
  bool is_closed() const { return !value.empty(); }

  /// Whether g is a sum of terms weight · erf(z/√(2 smoothing)), for which there are faster formulas.
  bool is_sigmoid() const { return is_closed() && value.front().gate == Gate::sign; }

  /// Whether the terms are the many, and only approximate, erfs of tanh.
  bool is_mixture() const { return is_sigmoid() && value.size() > 1; }

  /// g(−x) = −g(x), so that a unit with J, w and bias all negated computes the same function.
  bool is_odd() const { return function->is_odd; }
  bool is_linear() const { return function->core == 0 && function->kinks.empty(); }
  bool has_kink() const { return function->jumps(1); }
};

/// It lasts as long as the program. Throws as activation_named does.
const ActivationForm& form_of(std::string_view text);

/// The function z, for a bare field among the factors of an average.
const Expansion& identity_expansion();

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

/// The law of two fields.
NormalPair pair_of(const Fields& fields, std::size_t a, std::size_t b);

/// ⟨g(z_a) h(z_b)⟩ for two activations: closed if both are.
double activation_correlation(const Fields& fields, const ActivationForm& g, std::size_t a,
                              const ActivationForm& h, std::size_t b);

}  // namespace etasweep::online
