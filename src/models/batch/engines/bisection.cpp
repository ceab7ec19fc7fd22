#include "models/batch/engines/bisection.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/batch/engines/bidiagonal.hpp"

namespace etasweep::batch {
namespace {

constexpr std::size_t trials = std::tuple_size_v<Shifts>;

}  // namespace

double ExtremeEigenvalue::value() const { return std::bit_cast<double>(bracket_.at_or_above); }

void ExtremeEigenvalue::start(const SquaredBidiagonal& matrix) {
  const std::size_t size = matrix.diagonal.size();
  double entry = 0;  // The largest eigenvalue is between the largest square and four times that.
  for (std::size_t i = 0; i < size; ++i)
    entry = std::max(entry, std::max(matrix.diagonal[i], matrix.above[i]));
  const double floor = end_ == End::highest ? entry / 2 : entry * null_eigenvalue;
  bracket_ = whole_ = {std::bit_cast<std::uint64_t>(floor), std::bit_cast<std::uint64_t>(5 * entry)};
  if (end_ == End::lowest) {
    Shifts shifts;
    shifts.fill(floor);
    nullity_ = count_eigenvalues(matrix.diagonal, matrix.above.data(), shifts)[0];
  }
  // The eigenvector falls like the Airy function, on a scale set by how fast the edge recedes down the rows.
  const double on = std::sqrt(matrix.diagonal[0]), above = std::sqrt(matrix.above[0]);
  const double edge = end_ == End::highest ? on + above : on - above;
  const double leading = 16 * std::cbrt(std::max(whole_size_, static_cast<double>(size)) *
                                        std::pow(std::max(on, above) / edge, 2));
  const bool truncate = nullity_ == 0 && (whole_size_ > static_cast<double>(size) ? 1 : 2) * leading <
                                             static_cast<double>(size);
  rows_ = truncate ? static_cast<std::size_t>(leading) : size;
}

void ExtremeEigenvalue::narrow(const SquaredBidiagonal& matrix, std::uint64_t first, std::uint64_t stride) {
  Shifts shifts;
  for (std::size_t i = 0; i < trials; ++i) shifts[i] = std::bit_cast<double>(first + i * stride);
  const Shifts counts = count_eigenvalues({matrix.diagonal.data(), rows_}, matrix.above.data(), shifts);
  const double wanted = end_ == End::highest ? static_cast<double>(rows_) : nullity_ + 1;
  for (std::uint64_t i = 0, trial = first; i < trials && trial < bracket_.at_or_above; ++i, trial += stride) {
    (counts[i] < wanted ? bracket_.below : bracket_.at_or_above) = trial;
  }
}

bool ExtremeEigenvalue::advance(const SquaredBidiagonal& matrix, Budget& budget) {
  if (rows_ == 0) start(matrix);
  for (;;) {
    const std::uint64_t width = bracket_.at_or_above - bracket_.below;
    if (width <= 1 && rows_ == matrix.diagonal.size()) return true;
    if (budget.spent()) return false;
    if (width > 1) {
      const std::uint64_t stride = (width + trials) / (trials + 1);
      narrow(matrix, bracket_.below + stride, stride);
    } else {
      const std::uint64_t guess = bracket_.at_or_above;
      rows_ = matrix.diagonal.size();
      bracket_ = whole_;
      narrow(matrix, guess - trials / 2, 1);
    }
    budget.spend(8 * static_cast<double>(rows_) + 50);
  }
}

}  // namespace etasweep::batch
