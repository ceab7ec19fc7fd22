// The activation functions of every model with hidden units: the built-in ones, and formulas in x.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/parameter.hpp"

namespace etasweep {

/// A place where g or one of its first three derivatives jumps.
struct Kink {
  double x = 0;
  std::array<double, 4> left{};  ///< The limits of g, g′, g″ and g‴.
  std::array<double, 4> right{};

  double jump(std::size_t order) const { return right[order] - left[order]; }
};

struct Activation {
  using Kernel = std::function<void(std::span<const double>, double*, double*, double*)>;

  /// Puts g(x) into `value`, which may be x itself, and g′ and g″ into the others unless they are null. A
  /// curvature needs a slope. The bits are the same at every vector width and at every place in the array.
  /// At a kink they are those on its left.
  void apply(std::span<const double> x, double* value, double* slope = nullptr,
             double* curvature = nullptr) const {
    kernel(x, value, slope, curvature);
  }

  /// As `apply`, but perhaps with other last bits. Runs that have been stored fix those of `apply`.
  void apply_quickly(std::span<const double> x, double* value, double* slope, double* curvature) const {
    (quick_kernel ? quick_kernel : kernel)(x, value, slope, curvature);
  }

  /// g, g′ and g″ at one place.
  std::array<double, 3> at(double x) const;

  /// Whether g or a derivative up to this order jumps anywhere.
  bool jumps(std::size_t order) const;

  /// Whether it keeps its fine structure however far out.
  bool may_oscillate() const {
    return std::isinf(core) && !is_polynomial && !has_slow_tails && !bends_far_out;
  }

  std::string name;
  Kernel kernel;
  std::vector<Kink> kinks;  ///< Rising.
  Kernel quick_kernel;      ///< Empty if there is none.

  // The rest is measured from the function itself.
  bool is_odd = false;         ///< g(−x) = −g(x).
  double growth = 0;           ///< About the power of |x| that g grows with; at most 8.
  bool is_polynomial = false;  ///< Of the degree `growth`.
  double core = 0;             ///< g is straight on either side beyond |x| = core. It may be infinite.

  // An infinite core is of one of these kinds, or may oscillate.
  bool bends_far_out = false;   ///< It is straight at |x| = 32 and not beyond, where its kinks are unknown.
  bool has_slow_tails = false;  ///< From |x| = 32 on it is smooth on the scale of |x|.

  /// Between the kinks, the spectrum of a product of four factors g and g′ is below 10⁻¹⁰ from here on.
  double bandwidth = 0;
};

/// The activation that a word or a formula in x stands for; it lasts as long as the program. A formula that
/// equals a built-in activation gives that one. Throws InputError for a formula that cannot be read, is not
/// finite for |x| ≤ 32, or has an infinite slope there.
const Activation& activation_named(std::string_view text);

/// Why gradient descent cannot use this text, as the end of a sentence about it; empty if it can. A teacher
/// is not `trained`, and so may jump.
std::string activation_problem(std::string_view text, bool trained);

/// A parameter that takes a built-in name or a formula. `usual` is its default.
Parameter activation_parameter(std::string name, std::string description, std::string_view usual = "erf");

}  // namespace etasweep
