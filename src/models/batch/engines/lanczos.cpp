#include "models/batch/engines/lanczos.hpp"

#include <cmath>
#include <utility>

#include "core/parameter.hpp"

namespace etasweep::batch {
namespace {

// The iteration ends when this many further products move the top eigenvalue by no more than rounding.
constexpr std::size_t patience = 24;

}  // namespace

void Lanczos::extend(const PaddedMatrix& matrix) {
  const Vector no_labels(matrix.rows());
  Vector next(matrix.stride());  // Becomes -B current.
  const double diagonal = dense_gradient({.rows = matrix.rows(),
                                          .stride = matrix.stride(),
                                          .matrix = matrix[0].data(),
                                          .labels = no_labels.data(),
                                          .weights = basis_.current().data(),
                                          .gradient = next.data()});
  const double coupling = basis_.extend(std::move(next), -diagonal);

  if (factor_.diagonal.empty()) shift_ = diagonal;
  const double pivot = diagonal + shift_ - (factor_.above.empty() ? 0 : factor_.above.back());
  factor_.diagonal.push_back(pivot);
  factor_.above.push_back(coupling * coupling / pivot);
}

bool Lanczos::advance(const PaddedMatrix& matrix, RunStream& probe, Budget& budget) {
  if (basis_.current().empty()) {
    Vector start(matrix.stride());
    probe.normals({start.data(), matrix.columns()});
    basis_ = training::LanczosBasis(std::move(start));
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
