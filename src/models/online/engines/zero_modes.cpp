#include "models/online/engines/zero_modes.hpp"

#include <algorithm>
#include <numeric>

#include "models/online/engines/coordinates.hpp"

namespace etasweep::online {
namespace {

/// Places in the flat list (along, w, bias).
struct FlatIndex {
  std::size_t K;

  std::size_t along(std::size_t i, std::size_t m) const { return i * K + m; }
  std::size_t w(std::size_t i) const { return K * K + i; }
  std::size_t bias(std::size_t i) const { return K * K + K + i; }
  std::size_t size() const { return K * K + 2 * K; }
};

/// For each unit, (J, w, bias) = (B, −d·v, phi) at the homogeneity d; a row of zeros where training cannot
/// move that way.
Matrix rescalings(const Runs& runs) {
  const Setup& setup = runs.setup;
  const FlatIndex at{setup.K};
  Matrix modes(setup.K, at.size());
  for (std::size_t i = 0; i < setup.K; ++i) {
    if (setup.phi[i] != 0 && !setup.trains_bias()) continue;
    for (std::size_t m = 0; m < setup.K; ++m) modes(i, at.along(i, m)) = runs.teacher(i, m);
    modes(i, at.w(i)) = -setup.activation->homogeneity * setup.v[i];
    modes(i, at.bias(i)) = setup.phi[i];
  }
  return modes;
}

/// The gradients of what a linear network computes: its weight along each direction of the frame, and its
/// offset.
Matrix linear_gradients(const Runs& runs) {
  const Setup& setup = runs.setup;
  const FlatIndex at{setup.K};
  const std::size_t offset = setup.K;
  Matrix gradients(setup.K + 1, at.size());
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t m = 0; m < setup.K; ++m) {
      gradients(m, at.along(i, m)) = setup.v[i];
      if (setup.trains_w()) gradients(m, at.w(i)) = runs.teacher(i, m);
    }
    if (setup.trains_w()) gradients(offset, at.w(i)) = setup.phi[i];
    if (setup.trains_bias()) gradients(offset, at.bias(i)) = setup.v[i];
  }
  return gradients;
}

/// v·vᵀ/|v|².
Matrix projector_onto(const std::vector<double>& v) {
  const double square = std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
  Matrix projector(v.size(), v.size());
  for (std::size_t i = 0; square > 0 && i < v.size(); ++i) {
    for (std::size_t k = 0; k < v.size(); ++k) projector(i, k) = v[i] * v[k] / square;
  }
  return projector;
}

}  // namespace

ZeroModes::ZeroModes(const Runs& runs) : mixing_(Matrix::diagonal(runs.setup.K, runs.setup.K, 1)) {
  const Setup& setup = runs.setup;
  if (setup.activation->homogeneity > 0 && setup.trains_w()) basis_ = rescalings(runs);
  if (setup.activation->is_linear()) {
    basis_ = linear_gradients(runs);
    spans_the_rest_ = true;
    mixing_ = projector_onto(setup.v);
  }
  orthonormalise_rows(basis_);
}

void ZeroModes::remove_from(Snapshot& departure) const {
  if (empty()) return;
  const std::span<double> parts[] = {departure.along.values(), departure.w, departure.bias};
  Matrix flat(1, basis_.columns());
  double* end = flat.values().data();
  for (const std::span<double> part : parts) end = std::copy(part.begin(), part.end(), end);

  const Matrix spanned = matrix_product(row_overlaps(flat, basis_), basis_);
  const double* next = spanned.values().data();
  for (const std::span<double> part : parts) {
    for (double& value : part) value = spans_the_rest_ ? *next++ : value - *next++;
  }
}

}  // namespace etasweep::online
