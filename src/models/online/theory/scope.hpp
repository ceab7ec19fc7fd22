// Where the on-line model has a theory, and which law that gives the fast variables.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// Why the law of the fast variables has no exact solution here; empty if it has.
std::string exact_closure_obstacle(const Setup& setup);

/// What rules out the Gaussian closure; empty if nothing does.
std::string gaussian_closure_obstacle(const Setup& setup);

/// Whether fast scaling starts out with the exact closure.
bool takes_exact_closure(const Setup& setup);

/// With the Gaussian closure for fast biases, unless another is asked for. At a fixed point that units share,
/// the exact law averages over wells of which a run sees one.
Setup for_fixed_points(Setup setup);

/// Whether student and teacher have equally many units, and the teacher's are independent and alike.
bool has_independent_units(const Setup& setup);

/// The most units whose stability is found from all their modes: the work grows as the sixth power.
std::size_t most_linearised_units(const Setup& setup);

/// What it is that has no theory at this point; empty if there is one.
std::string theory_obstacle(const Setup& setup, std::string_view measure);

/// Whether the student's units lengthen for ever, while their w shrinks, unless the error vanishes.
bool lengthens_with_any_error(const Setup& setup);

/// The factor of the second layer in the rates of the first. Weight decay acts without it.
double weight_factor(const Setup& setup);

}  // namespace etasweep::online
