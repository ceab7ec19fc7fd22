// The square root of a covariance matrix that may be singular.
#pragma once

#include "numerics/matrix.hpp"

namespace etasweep {

/// Whether a symmetric matrix is a covariance. Scaled to a unit diagonal, it may miss by 1e-10, which
/// forgives entries that were written with twelve digits.
bool is_semidefinite(const Matrix& symmetric);

/// L with L Lᵀ = `covariance`, by Cholesky's method with pivoting. L has one column for each dimension of
/// the range, and is triangular only up to the order of its rows.
Matrix semidefinite_root(const Matrix& covariance);

}  // namespace etasweep
