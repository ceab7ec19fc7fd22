// Students as coordinates in a frame of M + K directions, which is all that their overlaps fix.
#pragma once

#include "models/online/engines/students.hpp"

namespace etasweep::online {

struct Coordinates {
  Matrix along;   ///< K×M, in the teacher's frame.
  Matrix across;  ///< K×K and lower triangular, in K further orthonormal directions.
  std::vector<double> w;
  std::vector<double> bias;
};

/// Where run `run` of the group starts. Under the linearised dynamics that is a random departure from the
/// teacher, of order 1 in every coordinate and every trained w and bias.
Coordinates start_of(const Runs& runs, std::size_t run, Dynamics dynamics);

OrderParameters order_parameters(const Runs& runs, Snapshot snapshot);

/// a·b.
Matrix matrix_product(const Matrix& a, const Matrix& b);

/// The overlaps a·bᵀ of the rows of a with those of b.
Matrix row_overlaps(const Matrix& a, const Matrix& b);

/// Makes the rows orthonormal, by Gram and Schmidt, and returns the lower triangular L for which the old rows
/// are L times the new. A row that depends on those before it may become 0.
Matrix orthonormalise_rows(Matrix& rows);

/// A lower triangular L with L·Lᵀ = `gram`, which is positive semidefinite but may be singular.
Matrix triangular_factor(const Matrix& gram);

}  // namespace etasweep::online
