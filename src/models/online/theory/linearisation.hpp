// The dynamics linearised about student = teacher. teacher_moments.hpp defines a, f and C_pr; here f carries
// the square roots of its rates, and D_p(S) = ⟨p pᵀ⟩ S + S ⟨p pᵀ⟩.
//
// The part q of Q that is perpendicular to the teacher obeys dq/dα = (η² N − η D_a) q. For scaling > 0, N =
// C_aa; for scaling 0 the fluctuations of the fast variables add C_af (D_f − C_ff)⁻¹ C_fa. The other
// departures descend the gradient of eg, whose Hessian is the Gram matrix of their features.
#pragma once

#include <memory>

#include "models/online/setup.hpp"

namespace etasweep::online {

/// Its spectra are in falling order, and leave out the modes that do not change the student's output.
class Linearisation {
 public:
  virtual ~Linearisation() = default;

  /// Infinite if the fast variables diverge by themselves.
  virtual std::vector<double> perpendicular(double eta) const = 0;
  virtual std::vector<double> parallel(double eta) const = 0;

  /// The eigenvalues of the modes that leave the output alone.
  virtual std::vector<double> hidden(double eta) const = 0;

  /// Whether one of those modes changes the output after all, in the second order.
  virtual bool has_coincident_units() const { return false; }

  /// The least η at which η² N − η D_a has the eigenvalue 0.
  virtual double critical_rate() const = 0;

  /// The least eigenvalue of D_a; 0 if the first layer has no gradient at all.
  virtual double least_damping() const = 0;
};

/// With all modes. `setup` must outlive it.
std::unique_ptr<Linearisation> whole_linearisation(const Setup& setup, StopToken stop);

/// For any number of independent units that are alike. Its spectra begin with the top eigenvalue, but are not
/// complete.
std::unique_ptr<Linearisation> wide_linearisation(const Setup& setup);

}  // namespace etasweep::online
