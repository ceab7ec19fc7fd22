#include "models/online/theory/geometry.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

/// The eigenvectors of a symmetric matrix, each times a function of its eigenvalue.
template <class Function>
Matrix scaled_eigenvectors(const Matrix& symmetric, Function scale) {
  auto [values, vectors] = symmetric_spectrum(symmetric);
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t k = 0; k < values.size(); ++k) vectors(i, k) *= scale(values[k], values.front());
  }
  return vectors;
}

}  // namespace

OverlapRepair::OverlapRepair(const Matrix& T)
    : inverse_root_(scaled_eigenvectors(T, [](double value, double largest) {
        return value > 1e-12 * largest ? 1 / std::sqrt(value) : 0;
      })) {}

Matrix OverlapRepair::operator()(const OrderParameters& state, double margin) const {
  const Matrix coordinates = state.R * inverse_root_;
  Matrix excess = coordinates * transposed(coordinates);
  for (std::size_t j = 0; j < excess.values().size(); ++j) excess.values()[j] -= state.Q.values()[j];
  for (std::size_t i = 0; i < excess.rows(); ++i) excess(i, i) += margin * state.Q(i, i);
  const Matrix root =
      scaled_eigenvectors(excess, [](double value, double) { return std::sqrt(std::max(value, 0.0)); });
  return root * transposed(root);
}

}  // namespace etasweep::online
