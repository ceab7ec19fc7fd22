// The Gaussian averages of activations that the equations of motion are made of: closed where the activations
// allow it, and by quadrature otherwise. Indices i and k count the student's units, and a and b all K + M
// fields. Of the averages that a symmetry makes equal, one is computed.
#pragma once

#include <optional>

#include "models/online/theory/given_fields.hpp"
#include "models/online/theory/monomial.hpp"
#include "models/online/theory/series_rows.hpp"
#include "models/online/theory/sigmoid_averages.hpp"
#include "models/online/theory/symmetry.hpp"

namespace etasweep::online {

bool uses_quadrature(const Setup& setup);

/// Whether quadrature has its full accuracy for the student's units at these lengths, or is not needed.
bool is_resolved(const Setup& setup, const Matrix& Q);

class FieldAverages {
 public:
  /// Both must outlive this.
  FieldAverages(const Setup& setup, const Symmetry& symmetry, StopToken stop);

  /// Fills slope_value, slope_slope and curvature_value, and value_value if that is `with_values`.
  void compute_slopes(const Fields& fields, bool with_values);

  /// Fills value_value.
  void compute_values(const Fields& fields);

  /// ⟨g_a g_b⟩.
  double correlation(const Fields& fields, std::size_t a, std::size_t b) const;

  /// ⟨g′_i g′_k g_a g_b⟩ for b ≤ a, where (i, k) is its own first entry; valid until the next call. It
  /// follows compute_slopes of the same fields.
  const Matrix& quartic(const Fields& fields, std::size_t i, std::size_t k);

  /// The same for ⟨g_i g_k g_a g_b⟩. It follows compute_values of the same fields.
  const Matrix& value_quartic(const Fields& fields, std::size_t i, std::size_t k);

  Matrix value_value;      ///< ⟨g_i g_a⟩.
  Matrix slope_value;      ///< ⟨g′_i g_a⟩.
  Matrix slope_slope;      ///< ⟨g′_i g′_a⟩.
  Matrix curvature_value;  ///< ⟨g″_i g_a⟩.

 private:
  bool integrates(std::size_t a, std::size_t b) const;
  PairAverages slopes_of(const Fields& fields, std::size_t i, std::size_t a) const;
  void mix_quartic(const Fields& fields, std::size_t i, std::size_t k);
  void place_nodes(const Fields& fields, std::size_t i, std::size_t k, bool of_slopes);
  void scale_correlations(const Fields& fields, double factor);
  void integrate_quartic(const Fields& fields, std::size_t i, std::size_t k, bool of_slopes);

  /// Sets each entry of the quartic that is the first of its kind, and copies the others.
  template <class Entry>
  void fill_quartic(std::size_t i, std::size_t k, Entry entry);

  const Setup& setup_;
  const Symmetry& symmetry_;
  StopToken stop_;
  bool integrates_;
  std::optional<SigmoidAverages> sigmoids_;
  GivenFields given_;
  std::vector<SeriesRows> series_;  ///< By field.
  Matrix quartic_;
  bool has_linear_quartic_ = false;  ///< Which is the same for all of a linear student's units.
  std::map<Monomial, double> known_values_;
};

}  // namespace etasweep::online
