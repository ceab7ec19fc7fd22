// What a parameter or a quantity is to those who read an archive, so that they need know none by name.
#pragma once

#include <string>
#include <string_view>

namespace etasweep {

enum class Role {
  none,
  size,         ///< The parameter in whose limit the theory holds.
  rate,         ///< The learning rate that a boundary is given in.
  time_scale,   ///< The exponent s of FiniteSize::time_scale.
  start,        ///< The parameter that is NaN for the random start of FiniteSize::time_scale.
  error,        ///< A quantity that is positive and spans decades.
  boundary,     ///< A critical value of the rate.
  probability,  ///< A quantity between 0 and 1.
  divergence,   ///< The fraction of runs that have diverged, and are missing from the means.
  growth,       ///< A rate of growth, which is 0 on the boundary.
  threshold,    ///< The error below which a run counts as converged.
};

/// As the archive spells it; empty for none.
std::string role_name(Role role);

/// `none` for an unknown word.
Role role_named(std::string_view word);

struct Notation {
  Role role = Role::none;
  std::string label;   ///< A few words for an axis.
  std::string symbol;  ///< In TeX, without dollar signs.
};

/// What a declaration leaves empty, filled in with what the name customarily means in this field.
Notation with_custom(Notation declared, std::string_view name);

}  // namespace etasweep
