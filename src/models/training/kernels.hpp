// Inner loops that run along one run's arrays, so an ensemble of any size fills the vectors. Every sum is
// kept as `block` partial sums in a fixed order, which gives the same bits on every target.
//
// Unless a function says otherwise, its lengths are multiples of `block`.
#pragma once

#include <cstdint>
#include <span>

#include "models/training/matrix.hpp"

namespace etasweep::training {

double dot(std::span<const double> a, const double* b);

/// sum += factor * a
void add_multiple(double factor, std::span<const double> a, double* sum);

inline constexpr std::size_t rows_at_once = 4;

struct DenseGradient {
  std::size_t rows = 0;  ///< Any number.
  std::size_t stride = 0;
  const double* matrix = nullptr;
  const double* labels = nullptr;  ///< One for each row of the matrix; null for zeros.
  const double* weights = nullptr;
  double* gradient = nullptr;
  const std::uint32_t* picks = nullptr;  ///< Which rows make up A; null for the first ones.
};

/// Adds A^T (y - A w) to the gradient, reading A from memory once, and returns |y - A w|^2.
double dense_gradient(const DenseGradient& problem);

}  // namespace etasweep::training
