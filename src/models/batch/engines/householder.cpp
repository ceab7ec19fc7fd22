#include "models/batch/engines/householder.hpp"

#include <algorithm>

namespace etasweep::batch {
namespace {

// Turns x, which is 0 before `lead`, into the u for which (1 - u u^T) x lies along that axis, and returns the
// component there.
double make_reflector(Vector& x, std::size_t lead) {
  const double length = std::sqrt(dot(x, x.data()));
  if (length < 1e-150) {
    std::fill(x.begin(), x.end(), 0);
    return 0;
  }
  const double image = -std::copysign(length, x[lead]);
  x[lead] -= image;
  const double scale = 1 / std::sqrt(length * std::abs(x[lead]));
  for (double& entry : x) entry *= scale;
  return image;
}

void reflect(const double* u, std::span<double> x) { add_multiple(-dot(x, u), {u, x.size()}, x.data()); }

// u^T M over rows [first, end), in the columns from `skip` on.
Vector combine_rows(const PaddedMatrix& matrix, const Vector& u, std::size_t first, std::size_t end,
                    std::size_t skip) {
  Vector sum(matrix.stride() - skip);
  for (std::size_t i = first; i < end; ++i) add_multiple(u[i], matrix[i].subspan(skip), sum.data());
  return sum;
}

// Clears column k below the diagonal, and row k beyond the entry above it. Both reflections are applied to a
// row in one visit. Finished columns that share a block with column k take part, but are never read again.
void reduce_column(PaddedMatrix& matrix, std::size_t rows, std::size_t k, Bidiagonal& result) {
  const std::size_t skip = k / block * block;
  Vector left(result.labels.size());
  for (std::size_t i = k; i < rows; ++i) left[i] = matrix[i][k];
  result.diagonal.push_back(make_reflector(left, k));
  reflect(left.data(), result.labels);
  const Vector combined = combine_rows(matrix, left, k, rows, skip);

  Vector right(matrix.stride());
  for (std::size_t j = k + 1; j < matrix.columns(); ++j)
    right[j] = matrix[k][j] - left[k] * combined[j - skip];
  result.above.push_back(make_reflector(right, k + 1));
  for (std::size_t i = k + 1; i < rows; ++i) {
    const std::span<double> row = matrix[i].subspan(skip);
    add_multiple(-left[i], combined, row.data());
    reflect(&right[skip], row);
  }

  PaddedMatrix& frame = result.frame;
  const Vector followed = combine_rows(frame, right, k + 1, frame.rows(), 0);
  for (std::size_t j = k + 1; j < frame.rows(); ++j) add_multiple(-right[j], followed, frame[j].data());
}

}  // namespace

bool advance_householder(PaddedMatrix& matrix, std::size_t rows, Bidiagonal& result, Budget& budget) {
  const std::size_t columns = matrix.columns();
  for (std::size_t k = result.diagonal.size(); k < std::min(rows, columns); ++k) {
    if (budget.spent()) return false;
    reduce_column(matrix, rows, k, result);
    budget.spend(
        static_cast<double>((rows - k) * (columns - k + 32) + result.frame.rows() * result.frame.stride()));
  }
  if (rows < columns && result.diagonal.size() == rows) {  // A row of zeros makes the block square.
    result.diagonal.push_back(0);
    result.above.push_back(0);
    result.labels.resize(padded(rows + 1));
  }
  return true;
}

}  // namespace etasweep::batch
