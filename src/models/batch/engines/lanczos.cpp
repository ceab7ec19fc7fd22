#include "models/batch/engines/lanczos.hpp"

#include <cmath>
#include <utility>

#include "core/parameter.hpp"

namespace etasweep::batch {
namespace {

// The iteration ends when this many further products move the top eigenvalue by no more than rounding.
constexpr std::size_t patience = 24;

double normalise(Vector& x) {
  const double length = std::sqrt(dot(x, x.data()));
  for (double& entry : x) entry /= length;
  return length;
}

}  // namespace

void Lanczos::extend(const Matrix& matrix) {
  const Vector no_labels(matrix.rows());
  Vector next(matrix.stride());  // Becomes -B current.
  const double diagonal = dense_gradient({.rows = matrix.rows(),
                                          .stride = matrix.stride(),
                                          .matrix = matrix[0].data(),
                                          .labels = no_labels.data(),
                                          .weights = current_.data(),
                                          .gradient = next.data()});
  add_multiple(coupling_, previous_, next.data());
  add_multiple(diagonal, current_, next.data());
  coupling_ = -normalise(next);  // B current = coupling (previous) + diagonal (current) + coupling (next)
  previous_ = std::exchange(current_, std::move(next));

  if (factor_.diagonal.empty()) shift_ = diagonal;
  const double pivot = diagonal + shift_ - (factor_.above.empty() ? 0 : factor_.above.back());
  factor_.diagonal.push_back(pivot);
  factor_.above.push_back(coupling_ * coupling_ / pivot);
}

bool Lanczos::advance(const Matrix& matrix, RunStream& probe, Budget& budget) {
  if (current_.empty()) {
    current_ = previous_ = Vector(matrix.stride());
    probe.normals({current_.data(), matrix.columns()});
    normalise(current_);
  }
  while (!converged_) {
    if (budget.spent()) return false;
    extend(matrix);
    budget.spend(0.4 * static_cast<double>(matrix.rows() * matrix.stride()));
    if (factor_.diagonal.size() % patience != 0) continue;
    ExtremeEigenvalue search(ExtremeEigenvalue::End::highest);
    Budget unlimited(infinity);
    search.advance(factor_, unlimited);
    converged_ = !(search.value() - top_ > 1e-14 * top_);
    top_ = search.value();
  }
  return true;
}

}  // namespace etasweep::batch
