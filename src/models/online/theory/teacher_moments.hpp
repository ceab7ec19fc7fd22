// The averages over the teacher's fields that the linearised dynamics is made of. They do not depend on any
// rate.
//
// A small departure from the teacher changes the output by its scalar product with these features:
//     a_i = v_i g′(y_i + phi_i)     for a bias, and for the field of a component of J_i outside the teacher's
//     span, a_i u_n                       for the component of J_i along the n-th of an orthonormal basis of
//     that span, g(y_i + phi_i)                for w_i.
// f lists the features of the trained w and biases, in that order.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// The orthonormal basis of symmetric matrices, over the pairs k ≤ i, in which maps on them are matrices.
struct SymmetricPair {
  std::size_t i;
  std::size_t k;

  /// The sum of the entries of the basis element.
  double norm() const { return i == k ? 1 : 1.4142135623730951; }
};

std::vector<SymmetricPair> symmetric_pairs(std::size_t size);

/// With C_pr(S) = ⟨p pᵀ (rᵀ S r)⟩. The a are taken along the eigenvectors of ⟨a aᵀ⟩, less those of eigenvalue
/// 0.
struct TeacherMoments {
  std::vector<double> curvatures;  ///< Those eigenvalues.
  Matrix C_aa;
  Matrix C_af;  ///< Only for scaling 0, like the next.
  Matrix C_ff;

  Matrix gram;                ///< Of the a_i u_n and then f.
  Matrix gram_f;              ///< Its last block.
  std::size_t nullity = 0;    ///< Of gram: the departures that leave the output as it is.
  std::size_t nullity_f = 0;  ///< Of gram_f.

  /// Whether units coincide, so that the output changes as they part, but only in a higher order.
  bool has_coincident_units = false;
};

/// A sweep over rates has few teachers, so each thread remembers its latest. The reference lasts until the
/// thread's next call.
const TeacherMoments& teacher_moments(const Setup& setup, StopToken stop);

}  // namespace etasweep::online
