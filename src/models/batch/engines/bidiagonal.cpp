#include "models/batch/engines/bidiagonal.hpp"

#include <algorithm>
#include <utility>

namespace etasweep::batch {
namespace {

// Where the diagonal is 0, rotations with the rows below push the other entry of that row out of the block.
void clear_row(Bidiagonal& matrix, std::size_t row, std::size_t last) {
  matrix.diagonal[row] = 0;
  double entry = std::exchange(matrix.above[row], 0);
  for (std::size_t i = row + 1; i <= last; ++i) {
    const Rotation rotation(matrix.diagonal[i], entry);
    rotation.apply(matrix.diagonal[i], entry);
    entry = 0;
    rotation.apply(matrix.above[i], entry);
    matrix.follow_rows(rotation, i, row);
  }
}

// Wilkinson's shift: the eigenvalue of the last 2 x 2 block of B^T B that is nearer to its last entry.
double shift_of(const Bidiagonal& matrix, std::size_t first, std::size_t last) {
  const std::vector<double>&d = matrix.diagonal, &e = matrix.above;
  const double before = last - 1 > first ? e[last - 2] : 0;
  const double corner = d[last] * d[last] + e[last - 1] * e[last - 1];
  const double coupling = d[last - 1] * e[last - 1];
  const double half_gap = (d[last - 1] * d[last - 1] + before * before - corner) / 2;
  const double root = std::sqrt(half_gap * half_gap + coupling * coupling);
  return corner - coupling * coupling / (half_gap + std::copysign(root, half_gap));
}

// One implicit QR step on rows first to last: a bulge is made at the top and chased down.
void qr_sweep(Bidiagonal& matrix, std::size_t first, std::size_t last) {
  std::vector<double>&d = matrix.diagonal, &e = matrix.above;
  double lead = d[first] * d[first] - shift_of(matrix, first, last);
  double bulge = d[first] * e[first];
  for (std::size_t k = first; k < last; ++k) {
    const Rotation right(lead, bulge);
    if (k > first) right.apply(e[k - 1], bulge);
    double below = 0;
    right.apply(d[k], e[k]);
    right.apply(below, d[k + 1]);
    matrix.follow_columns(right, k, k + 1);

    const Rotation left(d[k], below);
    bulge = 0;
    left.apply(d[k], below);
    left.apply(e[k], d[k + 1]);
    left.apply(bulge, e[k + 1]);
    matrix.follow_rows(left, k, k + 1);
    lead = e[k];
  }
}

}  // namespace

void Bidiagonal::follow_columns(const Rotation& rotation, std::size_t i, std::size_t j) {
  const Rotation local = rotation;  // A copy cannot alias the frame, so the loop vectorises.
  double* first = frame[i].data();
  double* second = frame[j].data();
  for (std::size_t k = 0; k < frame.columns(); ++k) local.apply(first[k], second[k]);
}

bool Diagonalisation::advance(Bidiagonal& matrix, Budget& budget) {
  const std::size_t size = matrix.diagonal.size();
  if (!started()) {
    for (std::size_t i = 0; i < size; ++i) {
      negligible_ =
          std::max(negligible_, 0x1p-53 * (std::abs(matrix.diagonal[i]) + std::abs(matrix.above[i])));
    }
  }
  const auto counts = [&](double entry) { return std::abs(entry) > negligible_; };
  while (finished_ < size) {
    if (budget.spent()) return false;
    const std::size_t last = size - 1 - finished_;
    std::size_t first = last;
    while (first > 0 && counts(matrix.above[first - 1]) && counts(matrix.diagonal[first - 1])) --first;
    if (first > 0 && counts(matrix.above[first - 1])) clear_row(matrix, first - 1, last);
    if (first > 0) matrix.above[first - 1] = 0;
    if (first == last) {
      ++finished_;
      continue;
    }
    require(++sweeps_ <= 100 * size, "the singular values converge");
    qr_sweep(matrix, first, last);
    budget.spend(matrix.rotation_cost() * static_cast<double>(last - first));
  }
  return true;
}

}  // namespace etasweep::batch
