#include "models/online/engines/zero_modes.hpp"

#include <algorithm>
#include <numeric>

#include "models/online/engines/coordinates.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/normal_sample.hpp"

namespace etasweep::online {
namespace {

/// The search for their zero modes costs K⁶.
constexpr std::size_t most_units_with_shared_modes = 16;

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
  const auto offset_of = [&](std::size_t i) {
    const auto [value, slope, curvature] = setup.activation->function->at(setup.phi[i]);
    return slope != 0 ? value / slope : value;
  };
  Matrix gradients(setup.K + 1, at.size());
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t m = 0; m < setup.K; ++m) {
      gradients(m, at.along(i, m)) = setup.v[i];
      if (setup.trains_w()) gradients(m, at.w(i)) = runs.teacher(i, m);
    }
    if (setup.trains_w()) gradients(offset, at.w(i)) = offset_of(i);
    if (setup.trains_bias()) gradients(offset, at.bias(i)) = setup.v[i];
  }
  return gradients;
}

/// Quadratic units can be rotated into each other, and straight-sided ones with an offset rescaled against
/// each other.
bool has_shared_modes(const Setup& setup) {
  const Activation& g = *setup.activation->function;
  return setup.K > 1 && setup.K <= most_units_with_shared_modes &&
         (g.is_polynomial ? g.growth == 2 : g.core == 0 && setup.activation->homogeneity == 0);
}

/// The departures that change the output at none of many fixed examples. Those of untrained weights count
/// too, since they are always 0.
Matrix unseen_departures(const Runs& runs) {
  const Setup& setup = runs.setup;
  const FlatIndex at{setup.K};
  const Matrix inputs = normal_sample(setup.K, 2048);
  const Matrix fields = runs.teacher * inputs;
  Matrix changes(at.size(), inputs.columns());
  for (std::size_t j = 0; j < inputs.columns(); ++j) {
    for (std::size_t i = 0; i < setup.K; ++i) {
      const auto [value, slope, curvature] = setup.activation->function->at(fields(i, j) + setup.phi[i]);
      for (std::size_t m = 0; m < setup.K; ++m)
        changes(at.along(i, m), j) = setup.v[i] * slope * inputs(m, j);
      if (setup.trains_w()) changes(at.w(i), j) = value;
      if (setup.trains_bias()) changes(at.bias(i), j) = setup.v[i] * slope;
    }
  }
  const auto [values, vectors] = symmetric_spectrum(changes * transposed(changes));
  Matrix modes(at.size(), at.size());
  for (std::size_t k = 0; k < at.size(); ++k) {
    for (std::size_t j = 0; j < at.size() && values[k] <= 1e-13 * values.front(); ++j)
      modes(k, j) = vectors(j, k);
  }
  return modes;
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
  if (has_shared_modes(setup)) basis_ = unseen_departures(runs);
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
