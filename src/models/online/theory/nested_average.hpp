// The average of a product of activations by nested quadrature, where it has no closed form.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// A field, and which function of it.
enum class Use : std::uint8_t { value, slope, identity };
using Part = std::pair<std::size_t, Use>;

/// ⟨∏ parts⟩, of which at most two are bare fields. The work is about 50 to the power of the number of fields
/// under an activation.
double nested_average(const Fields& fields, const Activation& g, std::span<const Part> parts, StopToken stop);

/// Cholesky's factor, in the given order. A field that the earlier ones determine has a column of zeros.
Matrix triangular_root(const Matrix& covariance);

}  // namespace etasweep::online
