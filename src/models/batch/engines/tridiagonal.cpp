#include "models/batch/engines/tridiagonal.hpp"

#include <algorithm>

namespace etasweep::batch {
namespace {

// The triangle R of a QR factorisation, built by rotating in one row at a time, and Q^T of a right-hand side.
class BandedTriangle {
 public:
  explicit BandedTriangle(std::size_t size) : rows_(size) {}

  /// A row with `entries` from column `first` on. Rows must come in the order of their first columns.
  void absorb(std::size_t first, std::array<double, 3> entries, double side) {
    for (std::size_t k = first; k < std::min(first + 3, rows_.size()); ++k) {
      Row& row = rows_[k];
      const Rotation rotation(row.entries[0], entries[0]);
      for (std::size_t j = 0; j < 3; ++j) rotation.apply(row.entries[j], entries[j]);
      rotation.apply(row.side, side);
      entries = {entries[1], entries[2], 0};
    }
  }

  /// Replaces the right-hand side by R^-T y.
  void solve_transposed(const std::array<double, block>& y) {
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      double sum = k < block ? y[k] : 0;
      for (std::size_t j = 1; j <= std::min<std::size_t>(k, 2); ++j)
        sum -= rows_[k - j].entries[j] * rows_[k - j].side;
      rows_[k].side = flushed(sum / rows_[k].entries[0]);
    }
  }

  /// R^-1 times the right-hand side.
  Strip solve() const {
    Strip x;
    x.resize(rows_.size());
    for (std::size_t k = rows_.size(); k-- > 0;) {
      const auto& [entries, side] = rows_[k];
      x[k] = flushed((side - entries[1] * x[k + 1] - entries[2] * x[k + 2]) / entries[0]);
    }
    return x;
  }

 private:
  struct Row {
    std::array<double, 3> entries{};
    double side = 0;
  };

  // Solutions fall geometrically along the band, and would linger among the slow denormal numbers.
  static double flushed(double x) { return std::abs(x) < 1e-140 ? 0 : x; }

  std::vector<Row> rows_;
};

}  // namespace

// Factors [A; sqrt(decay)] if A is tall, and else [A^T; sqrt(decay)], for w = A^T (A A^T + decay)^-1 y.
Strip solve_ridge(const Tridiagonal& matrix, double decay) {
  const bool tall = matrix.rows >= matrix.columns;
  const std::size_t size = std::min(matrix.rows, matrix.columns);
  BandedTriangle triangle(size);
  for (std::size_t i = 0; i < std::max(matrix.rows, matrix.columns); ++i) {
    const std::array<double, 3> line = tall ? matrix.row(i) : matrix.column(i);
    const double label = tall && i < block ? matrix.labels[i] : 0;
    if (i == 0) {
      triangle.absorb(0, {line[1], line[2], 0}, label);
    } else {
      triangle.absorb(i - 1, line, label);
    }
    if (decay > 0 && i < size) triangle.absorb(i, {std::sqrt(decay), 0, 0}, 0);
  }
  if (tall) return triangle.solve();

  triangle.solve_transposed(matrix.labels);
  const Strip dual = triangle.solve();
  Strip weights;
  weights.resize(matrix.columns);
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    const auto [before, on, after] = matrix.column(j);
    weights[j] = before * *(dual.data() + j - 1) + on * dual[j] + after * dual[j + 1];
  }
  return weights;
}

// bound - A^T A has five diagonals, and is positive definite exactly if every pivot of its L D L^T is.
bool spectrum_below(const Tridiagonal& matrix, double bound) {
  double owed_diagonal = 0, owed_beside = 0, owed_next = 0;  // What earlier pivots subtract.
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    const auto [before, on, after] = matrix.column(j);
    const double pivot = bound - (before * before + on * on + after * after) - owed_diagonal;
    if (!(pivot > 0)) return false;
    const double beside = -(on * matrix.upper[j] + after * matrix.diagonal[j + 1]) - owed_beside;
    const double far = -after * matrix.upper[j + 1];
    owed_diagonal = owed_next + beside * beside / pivot;
    owed_beside = beside * far / pivot;
    owed_next = far * far / pivot;
  }
  return true;
}

void BandReduction::start(const Tridiagonal& matrix, Bidiagonal& result) {
  const std::size_t size = std::max(matrix.rows, matrix.columns);
  band_.resize(size);
  for (std::size_t i = 0; i < size; ++i) std::ranges::copy(matrix.row(i), band_[i].begin());
  result.labels.assign(matrix.labels.begin(), matrix.labels.end());
  result.labels.resize(padded(size));
  result.frame = PaddedMatrix(size, 1);
  result.frame[0][0] = 1;
  for (std::size_t j = 0; j + 1 < size; ++j) clear_below(j, result);
}

void BandReduction::clear_below(std::size_t column, Bidiagonal& result) {
  const Rotation rotation(at(column, column), at(column + 1, column));
  for (std::size_t j = column; j <= column + 3; ++j) rotation.apply(at(column, j), at(column + 1, j));
  at(column + 1, column) = 0;
  result.follow_rows(rotation, column, column + 1);
}

void BandReduction::clear_beyond(std::size_t row, std::size_t column, Bidiagonal& result) {
  const Rotation rotation(at(row, column - 1), at(row, column));
  for (std::size_t i = row; i <= column; ++i) rotation.apply(at(i, column - 1), at(i, column));
  at(row, column) = 0;
  result.follow_columns(rotation, column - 1, column);
}

// The start leaves two diagonals above the main one. Clearing an entry of the second makes a bulge, which
// moves down two rows with each pair of rotations.
bool BandReduction::advance(const Tridiagonal& matrix, Bidiagonal& result, Budget& budget) {
  if (band_.empty()) start(matrix, result);
  const std::size_t size = band_.size();
  for (std::size_t i = result.diagonal.size(); i < size; ++i) {
    if (budget.spent()) return false;
    for (std::size_t row = i, column = i + 2; column < size; row = column - 1, column += 2) {
      clear_beyond(row, column, result);
      clear_below(column - 1, result);
    }
    result.diagonal.push_back(at(i, i));
    result.above.push_back(at(i, i + 1));
    budget.spend(result.rotation_cost() * static_cast<double>(size - i) / 2);
  }
  return true;
}

}  // namespace etasweep::batch
