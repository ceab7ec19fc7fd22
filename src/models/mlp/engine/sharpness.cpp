#include "models/mlp/engine/sharpness.hpp"

#include <cmath>
#include <utility>

#include "models/training/kernels.hpp"

namespace etasweep::mlp {
namespace {

// The iteration ends once an eigenvalue lies this near, relative to the Hessian's size. The error is then
// about the square of that over the relative gap to the next eigenvalue.
constexpr double lanczos_tolerance = 1e-7;
constexpr std::size_t most_iterations = 1000;

// The largest eigenvalue of a tridiagonal matrix T, by Laguerre's iteration on det(x - T) from an x above it.
// The determinant is the product of the pivots d_k = x - a_k - b_(k-1)^2 / d_(k-1).
double descend_to_top(std::span<const double> a, std::span<const double> b, double x) {
  const auto n = static_cast<double>(a.size());
  for (int iteration = 0; iteration < 200; ++iteration) {
    double inverse = 0, slope = 0, curve = 0;  // 1/d, d'/d and d''/d of the pivot before.
    double G = 0, H = 0;
    for (std::size_t k = 0; k < a.size(); ++k) {
      const double pull = k == 0 ? 0 : b[k - 1] * b[k - 1] * inverse, pivot = x - a[k] - pull;
      if (!(pivot > 0)) return x;  // Only rounding can take x to the eigenvalue or below it.
      inverse = 1 / pivot;
      curve = pull * (curve - 2 * slope * slope) * inverse;
      slope = (1 + pull * slope) * inverse;
      G += slope;
      H += slope * slope - curve;
    }
    const double next = x - n / (G + std::sqrt(std::max((n - 1) * (n * H - G * G), 0.0)));
    if (!(next < x)) break;
    x = next;
  }
  return x;
}

// The last entry of the unit eigenvector. The recurrence runs backwards, where the entries grow.
double last_entry(std::span<const double> a, std::span<const double> b, double eigenvalue) {
  double later = 0, entry = 1, squares = 1;
  for (std::size_t k = a.size() - 1; k > 0; --k) {
    later = std::exchange(entry, ((eigenvalue - a[k]) * entry - b[k] * later) / b[k - 1]);
    squares += entry * entry;
  }
  return 1 / std::sqrt(squares);
}

void scale_by_layer(const Network& network, double factor, Vector& values) {
  for (const Layer& layer : network.layers) {
    for (double& value : layer.span(values)) value *= factor * layer.factor;
  }
}

}  // namespace

void Sharpness::begin_product() {
  direction_ = basis_.current();
  scale_by_layer(setup_.network, 1, direction_);
  product_.assign(direction_.size(), 0.0);
  rows_done_ = 0;
}

void Sharpness::take_product(double examples) {
  scale_by_layer(setup_.network, 1 / examples, product_);
  const double a = training::dot(product_, basis_.current().data());
  // The new row couples to the old matrix by b, and that matrix is at most top_.
  const double bound = diagonal_.empty() ? a : (top_ + a) / 2 + std::hypot((top_ - a) / 2, beside_.back());
  const double b = basis_.extend(std::move(product_), a);
  diagonal_.push_back(a);
  beside_.push_back(b);
  top_ = descend_to_top(diagonal_, beside_, bound);
  const double size = std::max(std::abs(top_), std::ranges::max(beside_));
  const double residual = b * last_entry(diagonal_, beside_, top_);
  is_done_ = !(residual > lanczos_tolerance * size) || diagonal_.size() == most_iterations;
}

bool Sharpness::advance(const Vector& weights, const Examples& examples, Passes& passes, Budget& budget) {
  if (basis_.current().empty()) {
    const std::vector<double> deviations(setup_.network.layers.size(), 1);
    if (!probe_.advance(setup_.network, deviations, direction_, budget)) return false;
    basis_ = training::LanczosBasis(direction_);
    begin_product();
  }
  while (!is_done_) {
    if (budget.spent()) return false;
    const Examples part = part_of(examples, rows_done_, passes.rows());
    passes.add_hessian_product(weights, part, direction_, product_);
    rows_done_ += part.labels.size();
    budget.spend(static_cast<double>(part.labels.size()) * setup_.work.hessian_product);
    if (rows_done_ < examples.labels.size()) continue;
    take_product(static_cast<double>(rows_done_));
    begin_product();
    budget.spend(2000 + 2 * setup_.work.weights);
  }
  return true;
}

double Sharpness::value() const { return std::pow(setup_.K, setup_.scaling) * top_; }

}  // namespace etasweep::mlp
