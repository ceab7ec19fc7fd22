// The eigenvalues of H that are not 0, and how the labels lie along them.
#pragma once

#include <vector>

#include "models/sgd/eigenbasis.hpp"

namespace etasweep::sgd {

struct Atom {
  double lambda = 0;
  double weight = 0;
};

/// A positive measure on the eigenvalues: rising, distinct, and without weights of 0.
using Atoms = std::vector<Atom>;

/// Sorts and merges them, and drops those without weight.
Atoms tidied(Atoms atoms);

/// Each weight times lambda^power.
Atoms weighted_by_power(Atoms atoms, int power);

/// With the best fit v, twice the training error is floor + sum_k lambda_k (w_k - v_k)^2.
struct Spectrum {
  Atoms modes;   ///< Counts the eigenvalues.
  Atoms signal;  ///< lambda_k v_k^2
  double floor = 0;
  double lowest = 0;  ///< The ends of the spectrum.
  double highest = 0;
};

/// Of fresh examples. A long power law has some thousand atoms whose smooth sums are right to rounding.
Spectrum population_spectrum(const training::GaussianLaw& law);

/// Of an isotropic training set for large N, as a quadrature rule. It is fine enough to follow `swings` turns
/// of a function over the spectrum.
Spectrum marchenko_pastur_spectrum(const training::GaussianLaw& law, double alpha, double swings = 0);

/// `drive` is X^T y / P in the eigenbasis.
Spectrum table_spectrum(const Eigenbasis& basis, const Vector& drive);

}  // namespace etasweep::sgd
