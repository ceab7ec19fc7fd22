// Averages of products of fields, steps and delta functions over a multivariate normal law.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numerics/matrix.hpp"

namespace etasweep {

/// Jointly normal variables. The covariance may be singular.
struct Fields {
  std::vector<double> mean;
  Matrix covariance;
};

enum class Gate : std::uint8_t { none, step, sign, delta };

/// z^linear · gate(z + ε) for one field z, averaged over the factor's own normal noise ε of variance
/// `smoothing`. A sign with smoothing 1 is erf(z/√2), and a linear step without any is relu.
struct GatedFactor {
  std::size_t field = 0;
  bool linear = false;
  Gate gate = Gate::none;
  double smoothing = 0;
};

/// ⟨∏ factors⟩ for up to eight factors, of which up to four have a gate. A delta conditions the law, a linear
/// factor goes by Stein's lemma, and what is left is an orthant probability. The result is exact, but that
/// a field with an unsmoothed gate keeps at least 1e-14 of its variance apart from the other fields.
double gaussian_average(const Fields& fields, std::span<const GatedFactor> factors);

}  // namespace etasweep
