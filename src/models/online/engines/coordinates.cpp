#include "models/online/engines/coordinates.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/product.hpp"
#include "random/streams.hpp"

namespace etasweep::online {
namespace {

double row_dot(const Matrix& a, std::size_t i, const Matrix& b, std::size_t j) {
  double sum = 0;
  for (std::size_t c = 0; c < a.columns(); ++c) sum += a(i, c) * b(j, c);
  return sum;
}

/// Standard normals in the first M columns, and in the lower triangle of the other K.
Matrix normal_trapezoid(const Setup& setup, RunStream& stream) {
  Matrix rows(setup.K, setup.M + setup.K);
  for (std::size_t i = 0; i < setup.K; ++i) stream.normals({&rows(i, 0), setup.M + i + 1});
  return rows;
}

/// As orthonormalise_rows, for the rows of a wide trapezoid. Each block is freed from the earlier ones twice
/// over, by matrix products.
void orthonormalise_in_blocks(Matrix& rows) {
  constexpr std::size_t block = 64;
  const std::size_t lead = rows.columns() - rows.rows();
  for (std::size_t first = 0; first < rows.rows(); first += block) {
    const std::size_t count = std::min(block, rows.rows() - first);
    const MutableView earlier = rows.view().row_range(0, first).column_range(0, lead + first);
    Matrix part(count, rows.columns());
    std::copy_n(&rows(first, 0), part.values().size(), part.values().begin());
    const MutableView shared = part.view().column_range(0, lead + first);
    Matrix shares(count, first);
    for (int pass = 0; pass < 2 && first > 0; ++pass) {
      multiply(shared, transposed(earlier), shares.view());
      for (double& share : shares.values()) share = -share;
      add_product(shares, earlier, shared);
    }
    orthonormalise_rows(part);
    std::ranges::copy(part.values(), &rows(first, 0));
  }
}

/// K Gaussian vectors in N dimensions have normal coordinates in the triangular frame, but for a diagonal of
/// χ(N − M − i) (Bartlett). Made orthonormal, they are uniformly oriented.
Matrix random_student(const Setup& setup, RunStream& stream) {
  Matrix rows = normal_trapezoid(setup, stream);
  for (std::size_t i = 0; i < setup.K; ++i) {
    rows(i, setup.M + i) = std::sqrt(stream.chi_square(setup.N - static_cast<double>(setup.M + i)));
  }
  if (setup.is_wide()) {
    orthonormalise_in_blocks(rows);
  } else {
    orthonormalise_rows(rows);
  }
  return matrix_product(triangular_factor(setup.start.Q), rows);
}

/// The student's rows in the factor of the joint overlaps [T Rᵀ; R Q], whose first rows are the teacher's.
Matrix given_student(const Setup& setup) {
  const std::size_t M = setup.M;
  Matrix joint(M + setup.K, M + setup.K);
  for (std::size_t n = 0; n < M; ++n) {
    for (std::size_t m = 0; m < M; ++m) joint(n, m) = setup.T(n, m);
  }
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t n = 0; n < M; ++n) joint(M + i, n) = joint(n, M + i) = setup.start.R(i, n);
    for (std::size_t k = 0; k < setup.K; ++k) joint(M + i, M + k) = setup.start.Q(i, k);
  }
  const Matrix factor = triangular_factor(joint);
  Matrix rows(setup.K, M + setup.K);
  std::copy_n(factor.values().data() + M * factor.columns(), rows.values().size(), rows.values().data());
  return rows;
}

std::vector<double> departures(std::size_t count, bool trained, RunStream& stream) {
  std::vector<double> values(count);
  if (trained) stream.normals(values);
  return values;
}

Coordinates split_rows(const Matrix& rows, std::vector<double> w, std::vector<double> bias) {
  const std::size_t K = rows.rows();
  const std::size_t M = rows.columns() - K;
  Coordinates split{Matrix(K, M), Matrix(K, K), std::move(w), std::move(bias)};
  for (std::size_t i = 0; i < K; ++i) {
    for (std::size_t m = 0; m < M; ++m) split.along(i, m) = rows(i, m);
    for (std::size_t k = 0; k <= i; ++k) split.across(i, k) = rows(i, M + k);
  }
  return split;
}

}  // namespace

Coordinates start_of(const Runs& runs, std::size_t run, Dynamics dynamics) {
  const Setup& setup = runs.setup;
  if (dynamics == Dynamics::full && !setup.random_start) {
    return split_rows(given_student(setup), setup.start.w, setup.start.bias);
  }
  RunStream stream(runs.key, runs.first + static_cast<std::uint32_t>(run), Purpose::start);
  if (dynamics == Dynamics::full)
    return split_rows(random_student(setup, stream), setup.start.w, setup.start.bias);
  const Matrix rows = normal_trapezoid(setup, stream);
  std::vector<double> w = departures(setup.K, setup.trains_w(), stream);
  return split_rows(rows, std::move(w), departures(setup.K, setup.trains_bias(), stream));
}

OrderParameters order_parameters(const Runs& runs, Snapshot snapshot) {
  return {.Q = std::move(snapshot.Q),
          .R = snapshot.R.rows() > 0 ? std::move(snapshot.R) : row_overlaps(snapshot.along, runs.teacher),
          .w = std::move(snapshot.w),
          .bias = std::move(snapshot.bias)};
}

Matrix matrix_product(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows(), b.columns());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t k = 0; k < a.columns(); ++k) {
      if (a(i, k) == 0) continue;
      for (std::size_t j = 0; j < b.columns(); ++j) product(i, j) += a(i, k) * b(k, j);
    }
  }
  return product;
}

Matrix row_overlaps(const Matrix& a, const Matrix& b) {
  Matrix overlaps(a.rows(), b.rows());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j < b.rows(); ++j) overlaps(i, j) = row_dot(a, i, b, j);
  }
  return overlaps;
}

Matrix orthonormalise_rows(Matrix& rows) {
  Matrix lower(rows.rows(), rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const double before = std::sqrt(row_dot(rows, i, rows, i));
    for (std::size_t j = 0; j < i; ++j) {
      lower(i, j) = row_dot(rows, i, rows, j);
      for (std::size_t c = 0; c < rows.columns(); ++c) rows(i, c) -= lower(i, j) * rows(j, c);
    }
    const double length = std::sqrt(row_dot(rows, i, rows, i));
    const bool only_rounding = length <= 1e-14 * before;
    lower(i, i) = only_rounding ? 0 : length;
    for (std::size_t c = 0; c < rows.columns(); ++c) rows(i, c) = only_rounding ? 0 : rows(i, c) / length;
  }
  return lower;
}

// Cholesky's method, row after row and without pivoting, so that the factor of a leading block is the leading
// block of the factor. A matrix may be indefinite by rounding: no entry is let past the length that its row
// has left, which keeps a tiny pivot from blowing that up.
Matrix triangular_factor(const Matrix& gram) {
  Matrix lower(gram.rows(), gram.rows());
  for (std::size_t i = 0; i < gram.rows(); ++i) {
    double left = gram(i, i);
    std::vector<std::size_t> filled;  // A wide network's rows are all but empty.
    for (std::size_t j = 0; j < i; ++j) {
      if (lower(j, j) == 0) continue;
      double shared = 0;
      for (const std::size_t c : filled) shared += lower(i, c) * lower(j, c);
      const double most = std::sqrt(std::max(left, 0.0));
      lower(i, j) = std::clamp((gram(i, j) - shared) / lower(j, j), -most, most);
      left -= lower(i, j) * lower(i, j);
      if (lower(i, j) != 0) filled.push_back(j);
    }
    lower(i, i) = left > 1e-14 * gram(i, i) ? std::sqrt(left) : 0;
  }
  return lower;
}

}  // namespace etasweep::online
