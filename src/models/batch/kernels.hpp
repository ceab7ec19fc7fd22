// The inner loops that the batch model alone needs. They follow the rules of models/training/kernels.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "models/batch/descent.hpp"
#include "models/batch/shared.hpp"

namespace etasweep::batch {

/// Numbers z = sign exp(log_size), and places for z^t and 1 - z^t. Of any length.
struct Powers {
  std::span<const double> log_size;
  std::span<const double> sign;
  std::span<double> power;
  std::span<double> complement;
};

/// For whole t > 0. Powers below 1e-304 become 0, and those above 1e307 infinite.
void raise_to_power(const Powers& powers, double t);

/// Sums over modes, with the response f and the misfit e = 1 - xi f.
struct SpectralSums {
  double fitted = 0;          ///< mass xi f
  double fitted_squared = 0;  ///< mass (xi f)^2
  double variance = 0;        ///< mass xi f^2
  double missed = 0;          ///< mass e^2
  double training = 0;        ///< label_power e^2
};

SpectralSums spectral_sums(const ModeArrays& modes, const double* mass, const double* label_power);

/// Each array can be read from index -1 to index `size`.
struct TridiagonalStep {
  std::size_t size = 0;
  const double* lower = nullptr;     ///< A[i, i-1]
  const double* diagonal = nullptr;  ///< A[i, i]
  const double* upper = nullptr;     ///< A[i, i+1]
  const double* labels = nullptr;    ///< One block; the rest of y is 0.
  double* residual = nullptr;
  double* weights = nullptr;
  double* velocity = nullptr;
};

/// Sums over the weights before a step.
struct TridiagonalSums {
  double residual = 0;  ///< |y - A w|^2
  double tail = 0;      ///< The sum of w^2 over all but the first weight.
};

/// velocity = mu velocity + eta (A^T (y - A w) - lambda w), and w += velocity.
TridiagonalSums tridiagonal_step(const TridiagonalStep& step, const Descent& descent);

/// A symmetric matrix is stored as its lower triangle, with whole blocks on the diagonal, in tiles of
/// rows_at_once rows by `block` columns. This is where the tile starts that has this row and column as its
/// first.
constexpr std::size_t tile_offset(std::size_t row, std::size_t column) {
  const std::size_t corner = row / block * block;
  return corner * (corner + block) / 2 + (row - corner) * (corner + block) + column * rows_at_once;
}

/// Adds a a^T to the triangle for each of some rows a of length `size`. `panel` holds the first block of each
/// row, then the second block of each, and so on.
void add_outer_products(std::span<const double> panel, std::size_t size, double* triangle);

/// sum += B x
void add_symmetric_product(const double* triangle, std::span<const double> x, double* sum);

/// Turns standard normals into chi-squared proposals with `degrees`, `degrees` - 1, ... degrees of freedom,
/// where those are 2 or more. A proposal that the quick test with its uniform does not accept is NaN.
void propose_chi_squares(double degrees, std::span<const double> normals, const double* uniforms,
                         double* out);

using Shifts = std::array<double, 2 * block>;

/// For each shift, how many eigenvalues of B^T B are at most that, where B is upper bidiagonal and the arrays
/// (of any one length) hold the squares of its entries. Small eigenvalues keep their relative accuracy.
Shifts count_eigenvalues(std::span<const double> diagonal, const double* above, const Shifts& shifts);

}  // namespace etasweep::batch
