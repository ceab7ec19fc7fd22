#include "models/training/lanczos.hpp"

#include <cmath>
#include <utility>

#include "models/training/kernels.hpp"

namespace etasweep::training {
namespace {

double normalise(Vector& x) {
  const double length = std::sqrt(dot(x, x.data()));
  for (double& entry : x) entry /= length;
  return length;
}

}  // namespace

LanczosBasis::LanczosBasis(Vector start) : current_(std::move(start)), previous_(current_.size()) {
  normalise(current_);
}

double LanczosBasis::extend(Vector product, double diagonal) {
  add_multiple(-coupling_, previous_, product.data());
  add_multiple(-diagonal, current_, product.data());
  coupling_ = normalise(product);
  previous_ = std::exchange(current_, std::move(product));
  return coupling_;
}

}  // namespace etasweep::training
